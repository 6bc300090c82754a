"""Evaluates a result that is of no kind, so that it may be of one."""

from __future__ import annotations

import array
import numbers
from collections import deque
from collections.abc import Iterable, MutableSet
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
    if isinstance(value, (MutableSet, frozenset)):  # juliacall wraps a Set as one
        return in_order(value)
    if isinstance(value, Iterable):
        return list(value)
    if callable(value):
        return evaluated(value())
    with suppress(ValueError, TypeError, RuntimeError):
        if (buffer := np.asarray(value)).dtype.kind in "biufc":  # such as ctypes has
            return buffer
    return value


def is_stored(value: Any) -> bool:
    """Whether evaluating it loses nothing."""
    is_array = any(framework.is_array(value) for framework in frameworks.loaded())
    return is_array or isinstance(value, (range, deque, array.array))


def in_order(members: Iterable[Any]) -> list[Any]:
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=repr)
