"""Values on their way through juliacall, in memory.

What PythonCall has no rule for crosses as a tuple: `MARK`, its kind, then its parts.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from .columns import field_names
from .sparse import by_columns, is_scipy
from .table import as_table

MARK = "\0xbench"
LONGEST_TUPLE = 256  # as in Julia's sequence.jl
_AS_THEY_ARE = {int, float, complex, bool, str, type(None)}


def for_julia(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE or (type(value) is np.ndarray and value.dtype.kind in "biufc"):
        return value
    if is_scipy(value):
        matrix = by_columns(value)
        return MARK, "sparse", value.shape, matrix.indptr, matrix.indices, matrix.data
    if table := as_table(value):
        columns = list(map(_column, table.columns.values()))
        lone = table.series and len(columns) == 1
        return MARK, "column" if lone else "table", list(table.columns), columns
    if names := field_names(value):
        return MARK, "record", list(names), [for_julia(getattr(value, name)) for name in names]
    if isinstance(value, (bytes, bytearray)):
        return np.frombuffer(value, np.uint8).copy()
    if isinstance(value, Mapping):
        return {key: for_julia(item) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        return MARK, "set", list(map(for_julia, value))
    if isinstance(value, tuple) and len(value) <= LONGEST_TUPLE:
        return tuple(map(for_julia, value))
    if isinstance(value, np.ndarray):
        return for_julia(value.tolist())
    return list(map(for_julia, value)) if isinstance(value, (list, tuple, range)) else value


def _column(column: Any) -> Any:
    if column.dtype.kind in "biufc" and not np.ma.is_masked(column):
        return np.array(column)
    is_fine = column.dtype.kind == "M" and np.datetime_data(column.dtype)[0] == "ns"
    return (column.astype("datetime64[us]") if is_fine else column).tolist()


def from_julia(value: Any, julia_array: type) -> Any:
    if isinstance(value, julia_array):
        return np.asarray(value)
    if not isinstance(value, tuple):
        return value
    if not (value and isinstance(value[0], str) and value[0] == MARK):
        return tuple(from_julia(item, julia_array) for item in value)
    if value[1] == "sparse":
        shape, starts, rows, data = from_julia(value[2:], julia_array)
        build = importlib.import_module("scipy.sparse").csc_array
        matrix = build((data, rows, starts), shape=(*shape, 1)[:2])
        return matrix if len(shape) == 2 else matrix.reshape(shape)
    names, items = list(value[2]), [from_julia(item, julia_array) for item in value[3]]
    if value[1] == "rows":
        return [dict(zip(names, row)) for row in zip(*items)]
    return dict(zip(names, items))
