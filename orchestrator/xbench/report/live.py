"""Progress on standard error while a comparison runs."""

from typing import Self

from rich.console import Group
from rich.live import Live

from xbench.model.results import Comparison
from xbench.report.terminal import heading, make_console, plain, ratio_table


def table_so_far(comparison: Comparison, done: int, cases: int) -> Group:
    status = plain(_status(done, cases), "dim")
    return Group(plain(heading(comparison)), ratio_table(comparison), status)


def _status(done: int, cases: int) -> str:
    return f"{done} of {cases} cases done" if cases > 1 else "Measuring…"


class LiveTable:
    """In a terminal, a table that tightens in place. Elsewhere, the first table, then a line each.

    It is redrawn only between replicates, so that no thread of the parent's runs during timing.
    """

    def __init__(self, cases: int) -> None:
        self._console = make_console(stderr=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._cases, self._done, self._shown = cases, 0, False

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
            self._live.update(plain("Starting workers…", "dim"), refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, text: str) -> None:
        self._console.print(plain(text), soft_wrap=True)

    def update(self, comparison: Comparison) -> None:
        self._done += comparison.complete
        table = table_so_far(comparison, self._done, self._cases)
        if self._console.is_terminal:
            self._live.update(table, refresh=True)
        elif not self._shown and not comparison.complete:
            self._console.print(table)
        elif self._cases > 1 and comparison.complete:
            self.say(_status(self._done, self._cases))
        self._shown = True
