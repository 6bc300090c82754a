"""`xbench compare` and `xbench.compare`: measure the variants of one computation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from xbench.commands.output import check_chart, print_json, save_chart
from xbench.commands.placement import Placement
from xbench.commands.session import new_run, typed_command
from xbench.messages import to_stderr
from xbench.model.outcomes import Outcome
from xbench.report.document import to_document
from xbench.report.live import LiveTable
from xbench.report.terminal import print_comparisons
from xbench.spec.cases import build_cases
from xbench.spec.options import Options


def compare(
    targets: Sequence[str],
    options: Options,
    placement: Placement,
    db: Path,
    chart: Path | None = None,
    show: Literal["text", "json"] | None = None,
) -> Outcome:
    """`show` is for the command line. The library leaves it out, and prints only messages."""
    cases = build_cases(targets, options)
    placement.refuse_impossible(cases)
    check_chart(chart)
    if show:
        with LiveTable(len(cases)) as live:
            run = new_run(typed_command())
            outcome = placement.execute(cases, run, db, live.update, live.say)
    else:
        run = new_run(cases[0].command if len(cases) == 1 else f"xbench.compare{tuple(targets)}")
        outcome = placement.execute(cases, run, db, lambda _: None, to_stderr)
    if show == "json":
        print_json(to_document(outcome.run, outcome.comparisons))
    elif show == "text":
        print_comparisons(outcome.comparisons)
    if show or not outcome.interrupted:
        save_chart(outcome.comparisons, chart)
    return outcome
