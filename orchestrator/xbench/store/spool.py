"""Records on their way into the database: a small file each, written once and never changed.

Names sort in the order of writing. A file is removed only after its transaction has committed,
and taking one in twice is harmless, so a process may be killed at any point.
"""

from __future__ import annotations

import hashlib
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb

from xbench.messages import Say, to_stderr
from xbench.paths import cache_dir
from xbench.store import database, schema
from xbench.store.rows import Rows, check_record, to_json
from xbench.store.write import write

_BYTES_AT_ONCE = 4_000_000  # bounds the memory that a long backlog takes
_ABANDONED_AFTER_S = 3600
_MALFORMED = (LookupError, TypeError, AttributeError, OverflowError, RecursionError, StopIteration)
_STAMP = "[0-9]" * 20
_stamping = threading.Lock()
_last_stamp = 0


def folders(db: Path) -> tuple[Path, Path]:
    """The spool beside the database, and the one that serves when that disk is full."""
    db = db.resolve()
    name = hashlib.sha256(os.fsencode(db)).hexdigest()[:16]
    return database.spool_of(db), cache_dir() / "spool" / name


def stamp() -> int:
    """The time in nanoseconds, but rising even if the clock is set back."""
    global _last_stamp
    with _stamping:
        _last_stamp = max(_last_stamp + 1, time.time_ns())
        return _last_stamp


def put(db: Path, rows: Rows) -> Path:
    """Keep one record on disk. Raises OSError if neither spool has room."""
    content = to_json({"version": schema.current_version(), "rows": rows}).encode()
    name = f"{stamp():020d}-{os.getpid()}.json"
    beside, spare = folders(db)
    try:
        return _write(beside / name, content)
    except OSError:
        return _write(spare / name, content)


def _write(path: Path, content: bytes, tries: int = 5) -> Path:
    draft = path.with_suffix(".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return draft.replace(path)
    except (FileNotFoundError, FileExistsError):  # another process has just tidied the folder away
        if tries == 1:
            raise
        return _write(path, content, tries - 1)
    finally:
        with suppress(OSError):
            draft.unlink()


def _files(db: Path, suffix: str) -> list[Path]:
    found: list[Path] = []
    for folder in folders(db):
        with suppress(OSError):
            found += filter(Path.is_file, folder.glob(f"{_STAMP}-[0-9]*{suffix}"))
    return sorted(found, key=lambda path: path.name)


def waiting(db: Path) -> list[Path]:
    """Oldest first."""
    return _files(db, ".json")


def read(path: Path) -> Rows | None:
    """None if it has been replaced or taken in meanwhile. Raises ValueError if it is damaged."""
    try:
        entry = json.loads(path.read_bytes())
        database.refuse_newer(entry["version"], path)
        rows = _up_to_date(dict(entry["rows"]), entry["version"])
        check_record(rows)
        return rows
    except FileNotFoundError:
        return None
    except (*_MALFORMED, duckdb.Error) as error:
        raise ValueError("not a record") from error


def _up_to_date(rows: Rows, version: int) -> Rows:
    """An older xbench's record goes through the database's own migrations, in memory."""
    if version == schema.current_version():
        return rows
    tables = [table for table in schema.TABLES if table in rows and table != schema.SLICES]
    with duckdb.connect(config=database.OFFLINE | {"threads": 1}) as connection:
        schema.migrate(connection, 0, version)
        write(connection, [{table: rows[table] for table in tables}])
        schema.migrate(connection, version)
        return rows | {table: database.fetch(connection, f"FROM {table}") for table in tables}


def entries(db: Path) -> Iterator[Rows]:
    """The waiting records that can be read, oldest first."""
    for path in waiting(db):
        with suppress(ValueError, OSError):
            if rows := read(path):
                yield rows


def take_in(db: Path, say: Say = to_stderr, patience_s: float | None = None) -> None:
    """Move what waits into the database. Raises XbenchError, with nothing lost, if it can't."""
    if waiting(db):
        database.prepare(db)
        with database.connect(db, write=True, patience_s=patience_s, threads=1) as connection:
            # Listed under the database's lock, so that no one else takes in a newer record first.
            for paths in _portions(waiting(db)):
                _take(connection, paths, say)
    _tidy(db)


def _portions(paths: list[Path]) -> Iterator[list[Path]]:
    portion: list[Path] = []
    size = 0
    for path in paths:
        with suppress(FileNotFoundError):
            size += path.stat().st_size
            portion.append(path)
        if size >= _BYTES_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def _take(connection: duckdb.DuckDBPyConnection, paths: list[Path], say: Say) -> None:
    connection.begin()
    try:
        write(connection, filter(None, map(read, paths)))
        connection.execute(schema.ADD_LOST_RUNS)
    except (ValueError, *_MALFORMED, *database.BAD_DATA) as error:
        connection.rollback()
        if len(paths) > 1:  # one bad file must not hold up the rest
            for path in paths:
                _take(connection, [path], say)
        else:
            aside = paths[0].replace(paths[0].with_suffix(".damaged"))
            say(f"A waiting result is damaged ({database.first_line(error)}). It is in {aside}.")
        return
    connection.commit()
    for path in paths:
        path.unlink(missing_ok=True)


def _tidy(db: Path) -> None:
    for draft in _files(db, ".part"):
        with suppress(OSError, ValueError):
            if _abandoned(draft):
                draft.unlink()
    for folder in folders(db):
        with suppress(OSError):
            folder.rmdir()


def _abandoned(draft: Path) -> bool:
    import psutil  # only after a crash

    # A writer on another machine looks dead from here; it finds its file gone and writes again.
    writer = int(draft.stem.partition("-")[2])
    return not psutil.pid_exists(writer) or time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S


def kept_message(db: Path, error: Exception) -> str:
    """Why records could not be taken in, and where they are."""
    places = " and ".join(sorted({str(path.parent) for path in waiting(db)})) or folders(db)[0]
    return (
        f"{str(error).rstrip('.')}. The new results are safe in {places}, "
        "and a later xbench command takes them in."
    )
