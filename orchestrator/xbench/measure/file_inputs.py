"""What `text(PATH)` and `table(PATH)` give."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xbench.errors import XbenchError
from xbench.measure.fitting import converted, usual_type
from xbench.model.cases import Input
from xbench.worker.values.table import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_PARQUET = (".parquet", ".parq", ".pq")
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null"]
_NESTED = ("list", "array", "struct", "map", "union", "interval")
_AS_THEY_ARE = ("boolean", "float", "double", "date", "varchar", "blob")
_CASTS = {"decimal": "DOUBLE", "hugeint": "DOUBLE", "uhugeint": "DOUBLE"}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise XbenchError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise XbenchError(
            f"{path} is not UTF-8 text. Save it as UTF-8, or pass its path with file(PATH)."
        ) from None


def without_last(text: str, lines: int) -> str:
    """Without its last lines, where at least as many are left."""
    kept = text.splitlines(keepends=True) if lines else []
    return "".join(kept[:-lines]) if len(kept) > 2 * lines else text


def read_table(item: Input, dtype: str) -> Table:
    import duckdb

    assert item.path is not None
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as db:
            columns = _columns(db, item.path)
    except duckdb.Error as error:
        cause = " ".join(str(error).split("\n\n")[0].split())[:300].rstrip(".")
        raise XbenchError(
            f"Cannot read {item.path} as a table: {cause}. Save it as Parquet, or as CSV in UTF-8 "
            "with as many fields in each row as in the header."
        ) from None
    if not any(map(len, columns.values())):
        raise XbenchError(f"{item.path} has no rows. Give a table that has some.")
    return Table({name: _fitted(item, column, dtype) for name, column in columns.items()})


def _columns(db: "DuckDBPyConnection", path: Path) -> dict[str, NDArray[Any]]:
    exact = glob.escape(str(path))
    if path.suffix.lower() in _PARQUET:
        rows = db.read_parquet(exact)
    else:
        rows = db.read_csv(exact, sample_size=-1, na_values=_MISSING)
        if len(rows.columns) == 1 and {",", ";", "\t"} & set(rows.columns[0]):
            raise XbenchError(
                f"The lines of {path} do not split into as many fields as its first. "
                "Remove any line that is not a row of the table."
            )
    types = {name: kind.id for name, kind in zip(rows.columns, rows.types, strict=True)}
    if nested := [name for name, kind in types.items() if kind in _NESTED]:
        raise XbenchError(
            f"The column '{nested[0]}' of {path} is of type {types[nested[0]]}, which table() does "
            "not read. Leave it out, or load the file in a function (make.py:name)."
        )
    selected = (_selected(at, kind) for at, kind in enumerate(types.values(), 1))
    fetched: Any = rows.project(", ".join(selected)).fetchnumpy()
    return {
        name: column.astype("datetime64[D]") if kind == "date" else column
        for (name, kind), column in zip(types.items(), fetched.values(), strict=True)
    }


def _selected(position: int, kind: str) -> str:
    """By position, so that no name from the file becomes SQL."""
    if kind == "timestamp with time zone":
        return f"make_timestamp(epoch_us(#{position})) AS c{position}"
    is_whole = kind.endswith(("int", "integer")) and kind not in _CASTS
    if kind in _AS_THEY_ARE or is_whole or kind.startswith("timestamp"):
        return f"#{position} AS c{position}"
    return f"CAST(#{position} AS {_CASTS.get(kind, 'VARCHAR')}) AS c{position}"


def _fitted(item: Input, column: NDArray[Any], dtype: str) -> NDArray[Any]:
    if column.dtype.kind != "f":
        return column
    fitted = converted(item, np.ma.filled(column, 0), usual_type(item, column.dtype, dtype))
    return np.ma.array(fitted, mask=np.ma.getmaskarray(column))
