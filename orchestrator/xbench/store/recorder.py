"""Saving a run as it goes."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from xbench.errors import XbenchError
from xbench.messages import Say, to_stderr
from xbench.model.results import Comparison, Run
from xbench.store import database, spool
from xbench.store.rows import Rows, comparison_rows, run_rows

TAKE_IN_EVERY_S = 10.0
_REMEMBERED = 2000  # comparisons; more than are ever being measured at once


class Recorder:
    """Spools each record at once, and moves the spool into the database now and then.

    It runs between replicates, so it starts no thread and never waits for a lock until the end.
    Entering it with the id of a stored run resumes that run.
    """

    def __init__(self, db: Path, run: Run, say: Say = to_stderr) -> None:
        self.db = db
        self.run = run
        self._say = say
        self._said: set[str] = set()
        self._positions: dict[str, int] = {}
        self._files: dict[str, Path] = {}
        self._unsaved: dict[str | None, Rows] = {}  # by comparison; None is the run itself
        self._due = 0.0
        self._finished = False

    @property
    def unsaved(self) -> int:
        """How many comparisons no disk had room for."""
        return sum(key is not None for key in self._unsaved)

    def __enter__(self) -> Self:
        database.prepare(self.db)
        self.run = replace(self.run, status="running", finished_at=None)
        try:
            spool.put(self.db, run_rows(self.run))
        except OSError as error:
            raise XbenchError(
                f"Can't save results beside {self.db}: {error.strerror}. Choose another --db."
            ) from error
        self._due = time.monotonic() + TAKE_IN_EVERY_S
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self._finished:
            self.finish("done" if kind is None else "interrupted")

    def add(self, comparison: Comparison) -> None:
        """Keep this record, in place of any earlier one with its id."""
        key = comparison.comparison_id
        position = self._positions.setdefault(key, spool.stamp())
        if len(self._positions) > _REMEMBERED:
            oldest = next(iter(self._positions))
            del self._positions[oldest]
            self._files.pop(oldest, None)
        self._save(key, comparison_rows(comparison, self.run.run_id, position))
        if time.monotonic() >= self._due:
            self._take_in(patience_s=0)

    def finish(self, status: Literal["running", "done", "interrupted"] = "done") -> Run:
        self._finished = True
        self.run = replace(self.run, status=status, finished_at=datetime.now(UTC))
        self._save(None, run_rows(self.run))
        self._said.clear()  # an earlier warning has scrolled away by now
        self._take_in(patience_s=None)
        if self.unsaved:
            self._say(f"{self.unsaved} of this run's comparisons could NOT be saved in {self.db}.")
        return self.run

    def _save(self, key: str | None, rows: Rows) -> None:
        self._unsaved[key] = rows
        try:
            for each in list(self._unsaved):
                path = spool.put(self.db, self._unsaved[each])
                del self._unsaved[each]
                if each is not None:
                    self._drop_older(each, path)
        except OSError as error:
            self._say_once(
                f"Can't save results beside {self.db}: {error.strerror}. "
                "They are held in memory, and saved if there is room before the run ends."
            )

    def _drop_older(self, key: str, path: Path) -> None:
        if older := self._files.get(key):
            with suppress(OSError):
                older.unlink()
        self._files[key] = path

    def _take_in(self, patience_s: float | None) -> None:
        start = time.monotonic()
        try:
            spool.take_in(self.db, self._say, patience_s)
        except (XbenchError, OSError) as error:
            # Mid-run, a lock is most often another xbench's brief write.
            if self._finished or not isinstance(error, database.DatabaseBusy):
                self._say_once(spool.kept_message(self.db, error))
        now = time.monotonic()
        self._due = now + max(TAKE_IN_EVERY_S, 20 * (now - start))  # at most 5% of a run

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(message)
