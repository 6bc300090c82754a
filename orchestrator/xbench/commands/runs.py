"""`xbench runs` and `xbench delete`."""

import sys
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

from xbench.commands.output import print_json, print_lines
from xbench.errors import XbenchError
from xbench.messages import to_stderr
from xbench.report.tables import plain_table
from xbench.store.read import full_id
from xbench.store.rows import Row
from xbench.store.runs import delete_runs, list_runs
from xbench.units import plural

LINE_LENGTH = 100


def show_runs(db: Path, as_json: bool) -> None:
    runs = list_runs(db)
    if as_json:
        print_json([_plain(run) for run in runs])
    else:
        print_lines(_table(runs) if runs else [f"{db} holds no runs."])


def delete(db: Path, wanted: Sequence[str], confirmed: bool) -> bool:
    """Whether the runs were deleted. The database is not held open while the user thinks."""
    runs = {run["run_id"]: run for run in list_runs(db)}
    chosen = {key: runs[key] for key in (full_id(each, list(runs), db) for each in wanted)}
    results = sum(run["comparisons"] for run in chosen.values())
    what = f"{plural(len(chosen), 'run')} with {plural(results, 'comparison')}"
    to_stderr("\n".join(_table(list(chosen.values()))))
    if any(run["status"] == "running" for run in chosen.values()):
        to_stderr("A run that is still measuring comes back with its next result. Stop it first.")
    if not (confirmed or _agrees(f"Delete {what} from {db}, for good?")):
        to_stderr("Nothing was deleted.")
        return False
    delete_runs(db, list(chosen))
    print(f"Deleted {what}.")
    return True


def _agrees(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise XbenchError("Nothing was deleted: there is no terminal to confirm on. Add --yes.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _plain(run: Row) -> Row:
    moments = ("started_at", "finished_at")
    return run | {key: run[key] and run[key].replace(tzinfo=UTC).isoformat() for key in moments}


def _table(runs: Sequence[Row]) -> list[str]:
    rows = [
        (
            *(run["run_id"], f"{run['started_at']:%Y-%m-%d %H:%M}", run["status"]),
            *(f"{run['comparisons']:,}", run["command"].removeprefix("xbench ")),
        )
        for run in runs
    ]
    head, _, *lines = plain_table(("Run", "Started (UTC)", "Status", "Cases", "Command"), rows, [3])
    cut = (line if len(line) <= LINE_LENGTH else f"{line[: LINE_LENGTH - 1]}…" for line in lines)
    return [head, *cut]
