"""Opening the database. Connections are short, since any open one locks out other writers."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from xbench.errors import XbenchError
from xbench.files import draft_in, locked, remove_dead_drafts, require_regular
from xbench.store import schema
from xbench.store.truncation import is_truncated

PATIENCE_S = 3.0  # outlasts another xbench's write, but not someone's open shell

# Extensions are never fetched, and Python's variables are never read as tables.
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_SETTINGS = OFFLINE | {"storage_compatibility_version": schema.STORAGE_VERSION}
_LOG_START = b"d\0b"  # of every write-ahead log

BAD_DATA = (duckdb.DataError, duckdb.IntegrityError, duckdb.InvalidInputException)


class DatabaseBusy(XbenchError):
    """Another program has the database open."""


class DatabaseMissing(XbenchError):
    """Nothing has been stored at this path yet."""


def exists(db: Path) -> bool:
    """An empty file, as mktemp leaves, counts as no database. What cannot be one is refused."""
    require_regular(db, "Name a database file, such as results/xbench.duckdb.")
    if not can_open(db):
        raise XbenchError(
            f"DuckDB can't keep a database at {db.resolve()}, since the path has a '?' or is not "
            "UTF-8. Rename that part, or choose another place with --db."
        )
    require_regular(log_of(db), "DuckDB needs that name: move it, or name another database.")
    try:
        return db.stat().st_size > 0
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise XbenchError(f"Can't read {db}: {error.strerror}. Choose another --db.") from error


def can_open(db: Path) -> bool:
    """DuckDB takes only UTF-8, and puts its log elsewhere if the path looks like a URL's query."""
    return not re.search("[?\ud800-\udfff]", str(db.resolve()))


@contextmanager
def connect(
    db: Path, *, write: bool = False, patience_s: float | None = None, **settings: Any
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open an xbench database that exists. A writer brings it up to date."""
    if not exists(db):
        raise DatabaseMissing(
            f"There is no database at {db}. Run `xbench compare ackley` to start one, "
            "or name another with --db."
        )
    patience_s = PATIENCE_S if patience_s is None else patience_s
    settings = _SETTINGS | settings
    with interruptible(), closing(_open(db, write, patience_s, settings)) as connection:
        try:
            version = _known_version(connection, db)
            if is_truncated(connection, db.stat().st_size, log_of(db).exists()):
                raise _damaged(db, "its end is missing")
            if write and version < schema.current_version():
                schema.migrate(connection, version)
            yield connection
        except duckdb.Error as error:
            action = "write to" if write else "read"
            raise XbenchError(f"Can't {action} {db}: {first_line(error)}") from error


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C during a query into a RuntimeError. This turns it back."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def fetch(
    connection: duckdb.DuckDBPyConnection, query: str, parameters: Sequence[Any] = ()
) -> list[dict[str, Any]]:
    cursor = connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _open(
    db: Path, write: bool, patience_s: float, settings: dict[str, Any]
) -> duckdb.DuckDBPyConnection:
    deadline = time.monotonic() + patience_s
    while True:
        try:
            # The prefix keeps DuckDB from opening a CSV or SQLite file as though it were its own.
            return duckdb.connect(f"duckdb:{db.resolve()}", read_only=not write, config=settings)
        except (duckdb.Error, UnicodeError, TypeError) as error:
            if not _is_lock(error):
                raise _unreadable(db, error) from error
            if time.monotonic() >= deadline:
                holder = re.search(r"PID (\d+)", str(error))
                who = f"process {holder[1]}" if holder else "another connection"
                raise DatabaseBusy(
                    f"{db} is held open by {who}. Close that shell or notebook connection."
                ) from error
            time.sleep(0.05)


def _is_lock(error: Exception) -> bool:
    signs = ("Could not set lock", "different configuration", "file handle conflict")
    return any(sign in str(error) for sign in signs)


def _unreadable(db: Path, error: Exception) -> XbenchError:
    text = str(error)
    if "not a valid DuckDB" in text:
        return _foreign(db)
    if "version number" in text or "newer version" in text:
        return XbenchError(f"{db} was written by a newer DuckDB. Upgrade xbench and duckdb.")
    if "Cannot open file" in text or not isinstance(error, duckdb.Error):
        return XbenchError(f"Can't open {db}: {first_line(error)}. Choose another with --db.")
    return _damaged(db, first_line(error))


def _damaged(db: Path, cause: str) -> XbenchError:
    return XbenchError(f"{db} is truncated or damaged ({cause}). Restore it, or name another file.")


def _foreign(db: Path) -> XbenchError:
    return XbenchError(f"{db} is not an xbench database, so it is left alone. Name another file.")


def _known_version(connection: duckdb.DuckDBPyConnection, db: Path) -> int:
    version = schema.stored_version(connection)
    if version is None:
        raise _foreign(db)
    refuse_newer(version, db)
    return version


def refuse_newer(version: int, path: Path) -> None:
    if version > schema.current_version():
        raise XbenchError(
            f"{path} was written by a newer xbench (format {version}; this one reads up to "
            f"{schema.current_version()}). Upgrade xbench."
        )


def prepare(db: Path) -> None:
    """Make the database if there is none. Refuse one that xbench must not or cannot write."""
    found = exists(db)
    db = db.resolve()
    if _is_no_folder(spool := spool_of(db)):
        raise XbenchError(
            f"{spool} is not a folder, and results wait under that name. "
            "Move it, or choose another --db."
        )
    try:
        if not found:
            _create(db)
        else:
            remove_dead_drafts(db.parent)
            # Read-only, so that a file that turns out to be someone else's is not touched.
            with suppress(DatabaseBusy), connect(db, patience_s=0, threads=1):
                pass
    except (OSError, duckdb.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else first_line(error)
        raise XbenchError(f"Can't create {db}: {cause}. Choose another with --db.") from error
    if not (os.access(db, os.W_OK) and os.access(db.parent, os.W_OK)):
        raise XbenchError(f"{db} or its folder is read-only. Choose another with --db.")


def _is_no_folder(path: Path) -> bool:
    try:
        return not stat.S_ISDIR(path.stat().st_mode)
    except OSError:  # it is there only while results wait
        return False


def _create(db: Path) -> None:
    """Build it under another name, so that no one ever sees half a database."""
    db.parent.mkdir(parents=True, exist_ok=True)
    with locked(db.parent), draft_in(db.parent) as folder:
        if exists(db):
            return
        _remove_stale_log(log_of(db))
        draft = folder / "new.duckdb"
        # Small blocks keep a database of a few runs well under a megabyte.
        settings = _SETTINGS | {"threads": 1, "default_block_size": 16384}
        with closing(_open(draft, True, 0, settings)) as connection:
            schema.migrate(connection, 0)
            connection.execute("CHECKPOINT")
        draft.replace(db)


def _remove_stale_log(log: Path) -> None:
    """That of a database that has since been deleted."""
    with suppress(FileNotFoundError):
        with log.open("rb") as file:
            if not _LOG_START.startswith(file.read(len(_LOG_START))):
                raise XbenchError(
                    f"{log} is in the way of DuckDB's log. Move it, or choose another --db."
                )
        log.unlink()


def log_of(db: Path) -> Path:
    return Path(f"{db.resolve()}.wal")


def spool_of(db: Path) -> Path:
    return Path(f"{db.resolve()}.spool")
