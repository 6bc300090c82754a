"""Tables: named columns of one length. An index that says something travels as the first ones."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..frameworks.framework import Framework
from .columns import write_column
from .kind import Kind, Upload, read, read_output, size_bytes, write_into


@dataclass(frozen=True, eq=False)
class Table:
    """A table as the parent sees it. To be written, a column is an array, masked where missing."""

    columns: Mapping[str, Any]
    labels: int = 0  # how many of the first columns were an index
    series: bool = False  # its one other column stood alone, so its name means nothing


class Tables(Kind):
    name = "table"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        table = as_table(value)
        if table is None:
            return None
        fields = [{"name": name, **_field(each, file)} for name, each in table.columns.items()]
        return {"kind": self.name, "fields": fields, "labels": table.labels, "series": table.series}

    def read(self, description: Message, upload: Upload) -> Any:
        """A frame of the library that the user's code has loaded, else of pandas, else a dict."""
        columns = {field["name"]: _column(field) for field in description["fields"]}
        if "polars" in sys.modules and "pandas" not in sys.modules:
            listed = {k: v.tolist() if v.dtype.hasobject else v for k, v in columns.items()}
            return sys.modules["polars"].DataFrame(listed, nan_to_null=True)
        if importlib.util.find_spec("pandas") is None:
            return columns
        frame = importlib.import_module("pandas").DataFrame(columns)
        if labels := list(columns)[: description.get("labels", 0)]:
            frame = frame.set_index(labels)
        return frame.iloc[:, 0] if description.get("series") else frame

    def read_output(self, description: Message) -> Any:
        columns = {field["name"]: _output(field) for field in description["fields"]}
        return Table(columns, description.get("labels", 0), description.get("series", False))

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        before = read(description)
        if isinstance(before, dict):
            return isinstance(value, dict) and _same_columns(value, before)
        return type(value) is type(before) and bool(value.equals(before))

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        if isinstance(pristine, dict):
            return {name: column.copy() for name, column in pristine.items()}
        return pristine.clone() if _library(pristine) == "polars" else pristine.copy()

    def size_bytes(self, description: Message) -> int:
        return sum(size_bytes(field["values"]) for field in description["fields"])


def _same_columns(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return one.keys() == other.keys() and all(
        np.array_equal(one[name], column, equal_nan=not column.dtype.hasobject)
        for name, column in other.items()
    )


def _library(value: Any) -> str:
    """The package that defines its type, or the frame type that it extends."""
    frames = (kind for kind in type(value).__mro__ if kind.__name__ in _FRAME_TYPES)
    return [*(kind.__module__.partition(".")[0] for kind in frames), ""][0]


_FRAME_TYPES = ("DataFrame", "Series", "Table")


def is_frame(value: Any) -> bool:
    return _library(value) in ("pandas", "polars", "pyarrow")


def as_table(value: Any) -> Table | None:
    if isinstance(value, Table):
        return value
    if isinstance(value, np.ndarray):
        names = value.dtype.names if value.ndim == 1 else None
        return Table({name: value[name] for name in names}) if names else None
    if not is_frame(value):
        return None
    if _library(value) == "pandas":
        return _from_pandas(value)
    if hasattr(value, "to_frame"):
        return Table({"value": _from_arrow(value)}, series=True)
    names = getattr(value, "column_names", None) or value.columns
    return Table({name: _from_arrow(value[name]) for name in names})


def _from_arrow(column: Any) -> NDArray[Any]:
    return np.ma.array(column.to_numpy(), mask=column.is_null().to_numpy())


def _from_pandas(frame: Any) -> Table:
    index, series = frame.index, frame.ndim == 1
    # Unnamed whole numbers only count a frame's rows, but a series may be keyed by them.
    plain = index.names == [None] and index.dtype.kind in "iu"
    plain = plain and (not series or np.array_equal(index, np.arange(len(index))))
    levels = [] if plain else list(enumerate(index.names))
    unnamed = "index" if len(levels) == 1 else "level_{}"
    own = [(frame.name or "value", frame)] if series else list(frame.items())
    named = [
        (unnamed.format(at) if name is None else name, index.get_level_values(at))
        for at, name in levels
    ]
    columns: dict[str, Any] = {}
    for label, column in (*named, *own):
        name = "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        while name in columns:
            name += "_"
        columns[name] = _from_series(column)
    return Table(columns, len(levels), series)


def _from_series(column: Any) -> NDArray[Any]:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return np.asarray(column)  # NaN stays a number
    absent = np.asarray(column.isna())
    if dtype.kind == "M":
        data = column.to_numpy(dtype=f"datetime64[{getattr(column.array, 'unit', 'ns')}]")
    elif dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        data = column.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
    else:
        data = column.to_numpy(dtype=object)
    return np.ma.array(data, mask=absent)


def _field(column: NDArray[Any], file: BinaryIO) -> Message:
    """Its values, and which rows have none."""
    absent = np.ma.getmaskarray(column)
    if column.ndim != 1:
        raise TypeError("a table with a matrix in a column cannot be carried")
    present = np.ma.getdata(column)[~absent] if absent.any() else np.ma.getdata(column)
    if present.dtype.kind in "biufcM":
        values = write_into(present, file)
    else:
        values = {"kind": "list", "column": write_column(present.tolist(), file), "tuple": False}
    return {"values": values, **({"missing": write_into(absent, file)} if absent.any() else {})}


def _column(field: Message) -> NDArray[Any]:
    """As pandas reads a file: a number that is missing is NaN."""
    present = read(field["values"])
    if not isinstance(present, np.ndarray):
        present = np.fromiter(present, object, len(present))
    if "missing" not in field:
        return present  # type: ignore[no-any-return]
    absent, kind = read(field["missing"]), present.dtype.kind
    dtype = present.dtype if kind in "fcM" else float if kind in "iu" else object
    column = np.full(len(absent), None, dtype)
    column[~absent] = present
    return column


def _output(field: Message) -> Any:
    present = read_output(field["values"])
    if "missing" not in field:
        return present
    items = iter(present.tolist() if isinstance(present, np.ndarray) else present)
    return [None if absent else next(items) for absent in read(field["missing"]).tolist()]


KIND = Tables()
