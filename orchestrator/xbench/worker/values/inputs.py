"""Writes a value as an input, which must arrive as what it is."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np

from .. import frameworks
from ..channel import Message
from .columns import is_short
from .dense import numeric
from .kind import InputFile, write_into
from .objects import write_object
from .sparse import is_scipy
from .table import Table

_PLAIN = (type(None), bool, int, float, complex, str, bytes, Table)


def write_input(value: Any, path: str) -> Message:
    with InputFile(path) as file:
        return input_into(value, file)


def input_into(value: Any, file: BinaryIO) -> Message:
    if type(value) is tuple and is_short(value):
        return {"kind": "sequence", "items": [input_into(item, file) for item in value]}
    if type(value) is dict and is_short(value.values()) and all(type(k) is str for k in value):
        items = [input_into(item, file) for item in value.values()]
        return {"kind": "sequence", "names": list(value), "items": items}
    if type(value) is list and (array := numeric(value, as_input=True)) is not None:
        return {**write_into(array, file), "sized": False}
    return write_into(value, file) if _is_plain(value) else write_object(value, file)


def _is_plain(value: Any) -> bool:
    """Whether its description alone gives Python the same type again."""
    if isinstance(value, (np.ndarray, np.generic)):
        return numeric(value, as_input=True) is not None and not isinstance(value, np.matrix)
    is_array = any(framework.is_array(value) for framework in frameworks.loaded())
    return type(value) in _PLAIN or is_array or is_scipy(value)
