"""Keeping what `xbench selftest` finds."""

from __future__ import annotations

from pathlib import Path

from xbench.errors import XbenchError
from xbench.messages import Say, to_stderr
from xbench.model.results import Selftest
from xbench.store import database, spool
from xbench.store.database import fetch
from xbench.store.read import reading
from xbench.store.rows import selftest_from, selftest_rows


def save_selftest(db: Path, selftest: Selftest, say: Say = to_stderr) -> None:
    database.prepare(db)
    try:
        spool.put(db, selftest_rows(selftest))
    except OSError as error:
        raise XbenchError(f"Can't save the selftest beside {db}: {error.strerror}.") from error
    try:
        spool.take_in(db, say)
    except (XbenchError, OSError) as error:
        say(spool.kept_message(db, error))


def load_selftests(db: Path, say: Say = to_stderr) -> list[Selftest]:
    """Oldest first. There are none where there is no database."""
    try:
        with reading(db, say) as connection:
            rows = fetch(connection, "SELECT * FROM stored_selftests ORDER BY measured_at")
    except database.DatabaseMissing:
        return []
    return [selftest_from(row) for row in rows]
