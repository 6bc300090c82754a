"""The whole database as a folder of Parquet or CSV files, and such a folder as a database."""

from __future__ import annotations

import glob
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
from xbench.store.spreadsheet import guard_sql, identifier, literal, unguard_sql
from xbench.store.text_files import read_text

Format = Literal["parquet", "csv"]

MANIFEST = "xbench-export.json"
_ELSEWHERE = "Choose another folder."
_FORMATS = ("parquet", "csv")
_CSV_DIALECT = """header = true, auto_detect = false, delim = ',', quote = '"', escape = '"',
    allow_quoted_nulls = false, max_line_size = 16000000, parallel = false"""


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
    if folder.is_file() or (folder.suffix[1:].lower() in _FORMATS and not folder.exists()):
        raise XbenchError(
            f"An export is a folder of several files, and {folder} names one file. Name a folder, "
            "or for one table: xbench sql 'FROM results' --csv > results.csv"
        )
    if folder.exists() and not folder.is_dir():
        raise XbenchError(f"{folder} is not a folder, so it is left alone. Name a folder.")
    _require_utf8(folder)
    require_regular(folder / MANIFEST, _ELSEWHERE)
    earlier = _earlier_export(folder)
    for path in earlier:
        require_regular(path, _ELSEWHERE)
    wanted = _files(folder, kind)
    if taken := [path for path in wanted if os.path.lexists(path) and path not in earlier]:
        raise XbenchError(f"{taken[0]} exists and is not from an export. {_ELSEWHERE}")


def _require_utf8(folder: Path) -> None:
    try:
        str(folder.absolute()).encode()
    except UnicodeError:
        raise XbenchError(
            f"DuckDB can't use {folder.absolute()}, since the path is not UTF-8. Rename that part."
        ) from None


def _files(folder: Path, kind: str) -> list[Path]:
    return [folder / f"{name}.{kind}" for name in ("results", *schema.TABLES)]


def _earlier_export(folder: Path) -> list[Path]:
    try:
        return _files(folder, _manifest(folder)[1])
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


def _manifest(folder: Path) -> tuple[int, str, dict[str, int]]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(read_text(path))
        version, kind, counts = int(manifest["version"]), manifest["format"], dict(manifest["rows"])
        database.refuse_newer(version, path)
        if kind not in _FORMATS or version < 1:
            raise ValueError(kind)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise XbenchError(f"{path} is truncated or damaged. Export again.") from error
    return version, kind, counts


def restore(folder: Path, db: Path) -> None:
    """Build a new, up-to-date database from an export, checking that all of it is there."""
    _require_utf8(folder)
    version, kind, counts = _manifest(folder)
    with database.interruptible(), duckdb.connect(db, config=database.OFFLINE) as connection:
        schema.migrate(connection, 0, version)
        for (table,) in connection.execute("SHOW TABLES").fetchall():
            if table.startswith("stored_"):
                _load(connection, table, folder / f"{table}.{kind}", counts.get(table))
        schema.migrate(connection, version)


def _load(connection: duckdb.DuckDBPyConnection, table: str, path: Path, rows: int | None) -> None:
    if not path.is_file():
        raise XbenchError(f"{path} is missing from the export. Copy the whole folder.")
    source = literal(glob.escape(str(path.absolute())))
    try:
        if path.suffix == ".csv":
            query = _csv_query(path, source, schema.column_types(connection, table))
        else:
            query = f"FROM read_parquet({source}, hive_partitioning = false)"
        found = connection.execute(f"INSERT INTO {table} BY NAME {query}").fetchall()[0][0]
        if found != rows:
            raise ValueError(f"it has {found} rows, not {rows}")
    except (duckdb.Error, ValueError, OSError) as error:
        cause = database.first_line(error)
        raise XbenchError(f"{path} is truncated or damaged ({cause}). Export again.") from error


def _csv_query(path: Path, source: str, types: dict[str, str]) -> str:
    with path.open("rb") as file:
        if file.readline(10_000).decode("utf-8-sig").strip() != ",".join(types):
            raise ValueError("its columns have changed")
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            raise ValueError("its last line is cut short")
    declared = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items())
    columns = ", ".join(
        f"{unguard_sql(name)} AS {name}" if kind == "VARCHAR" else name
        for name, kind in zip(map(identifier, types), types.values(), strict=True)
    )
    return (
        f"SELECT {columns} FROM read_csv({source}, columns = {{{declared}}}, "
        f"hive_partitioning = false, {_CSV_DIALECT})"
    )
