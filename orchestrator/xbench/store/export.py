"""The whole database as a folder of Parquet or CSV files."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Literal

import duckdb

from xbench.errors import XbenchError
from xbench.files import draft_in, require_regular
from xbench.messages import Say, to_stderr
from xbench.store import database, schema
from xbench.store.read import reading
from xbench.store.restore import FORMATS, MANIFEST, read_manifest, require_utf8
from xbench.store.spreadsheet import guard_sql, identifier, literal

Format = Literal["parquet", "csv"]

_ELSEWHERE = "Choose another folder."


def write_csv(connection: duckdb.DuckDBPyConnection, query: str, path: Path) -> int:
    """Save a query's rows so that a spreadsheet runs no cell. Returns how many there are."""
    relation = connection.sql(query)
    columns = ", ".join(
        f"{guard_sql(name)} AS {name}" if str(kind) == "VARCHAR" else name
        for name, kind in zip(map(identifier, relation.columns), relation.types, strict=True)
    )
    return _copy(connection, f"SELECT {columns} FROM ({query})", path, "FORMAT csv, HEADER")


def write_parquet(connection: duckdb.DuckDBPyConnection, query: str, path: Path) -> int:
    return _copy(connection, query, path, "FORMAT parquet, COMPRESSION zstd")


def _copy(connection: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> int:
    target = literal(str(path.absolute()))
    return int(connection.execute(f"COPY ({query}) TO {target} ({options})").fetchall()[0][0])


def export(db: Path, folder: Path, kind: Format, say: Say = to_stderr) -> int:
    """Write `results` and every stored table. Returns the number of comparisons."""
    try:
        _require_ours(folder, kind)
        with reading(db, say) as connection:
            folder.mkdir(parents=True, exist_ok=True)
            with draft_in(folder) as draft:
                counts = _write_all(connection, draft, kind)
                _publish(draft, folder)
    except OSError as error:
        raise XbenchError(f"Can't export to {folder}: {error.strerror}.") from error
    return counts[schema.COMPARISONS]


def _require_ours(folder: Path, kind: Format) -> None:
    if folder.is_file() or (folder.suffix[1:].lower() in FORMATS and not folder.exists()):
        raise XbenchError(
            f"An export is a folder of several files, and {folder} names one file. Name a folder, "
            "or for one table: xbench sql 'FROM results' --csv > results.csv"
        )
    if folder.exists() and not folder.is_dir():
        raise XbenchError(f"{folder} is not a folder, so it is left alone. Name a folder.")
    require_utf8(folder)
    require_regular(folder / MANIFEST, _ELSEWHERE)
    earlier = _earlier_export(folder)
    for path in earlier:
        require_regular(path, _ELSEWHERE)
    wanted = _files(folder, kind)
    if taken := [path for path in wanted if os.path.lexists(path) and path not in earlier]:
        raise XbenchError(f"{taken[0]} exists and is not from an export. {_ELSEWHERE}")


def _files(folder: Path, kind: str) -> list[Path]:
    return [folder / f"{name}.{kind}" for name in ("results", *schema.TABLES)]


def _earlier_export(folder: Path) -> list[Path]:
    try:
        return _files(folder, read_manifest(folder)[1])
    except XbenchError:
        return []


def _write_all(connection: duckdb.DuckDBPyConnection, draft: Path, kind: Format) -> dict[str, int]:
    write = write_csv if kind == "csv" else write_parquet
    try:
        ordered = "FROM results ORDER BY measured_at, comparison_id, variant"
        write(connection, ordered, draft / f"results.{kind}")
        counts = {
            table: write(connection, f"FROM {table}", draft / f"{table}.{kind}")
            for table in schema.TABLES
        }
    except duckdb.IOException as error:
        raise XbenchError(f"Can't export: {database.first_line(error)}") from error
    manifest = {"version": schema.current_version(), "format": kind, "rows": counts}
    (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    return counts


def _publish(draft: Path, folder: Path) -> None:
    for old in _earlier_export(folder):  # perhaps in the other format
        old.unlink(missing_ok=True)
    # The manifest goes first: cut short from here on, the folder is known to be ours and partial.
    for path in sorted(draft.iterdir(), key=lambda path: path.name != MANIFEST):
        path.replace(folder / path.name)
