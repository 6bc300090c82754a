"""Evaluates a result that is of no kind, so that it may be of one."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from .. import frameworks


def evaluated(value: Any) -> Any:
    """`value` as a NumPy array, a number, a tuple or a list, if it can be one."""
    if isinstance(value, (np.ndarray, np.generic, int, float, complex, tuple, list)):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Number):
        return float(value)  # type: ignore[arg-type]
    for framework in frameworks.loaded():
        if framework.is_array(value):
            return framework.download(value)
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "__array__"):
        return np.asarray(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Iterable):
        return list(value)
    if callable(value):
        return evaluated(value())
    with suppress(ValueError, TypeError, RuntimeError):
        if (array := np.asarray(value)).dtype.kind in "biufc":  # a buffer, such as ctypes has
            return array
    return value
