"""`xbench compare`."""

import json as json_module
import shlex
import sys
from typing import Annotated

import typer

from xbench.cli.options import Chart, Db, Json, Strict, with_case_options
from xbench.cli.placement import EachMachine, Scheduler
from xbench.spec.options import Options

Targets = Annotated[
    list[str],
    typer.Argument(help="A workload's name or file, or FILE:FUNCTION targets, the baseline first."),
]


@with_case_options
def compare(
    targets: Targets,
    options: Options,
    chart: Chart = None,
    json: Json = False,
    strict: Strict = False,
    db: Db = None,
    scheduler: Scheduler = None,
    each_machine: EachMachine = False,
) -> None:
    """Measure the variants of one computation side by side, and say which is faster."""
    from xbench.commands.placement import Placement
    from xbench.commands.session import new_run
    from xbench.paths import database_path
    from xbench.report.document import to_document
    from xbench.report.live import LiveTable
    from xbench.report.terminal import print_comparisons
    from xbench.spec.cases import build_cases

    placement = Placement(scheduler, each_machine)
    cases = build_cases(targets, options)
    placement.refuse_impossible(cases)
    if chart:
        from xbench.report.charts.figure import check_chart_path, save_chart

        check_chart_path(chart)
    run = new_run(shlex.join(["xbench", *sys.argv[1:]]))
    with LiveTable(len(cases)) as live:
        outcome = placement.execute(cases, run, database_path(db), live.update, live.say)
    if json:
        print(json_module.dumps(to_document(outcome.run, outcome.comparisons), indent=2))
    else:
        print_comparisons(outcome.comparisons)
    if chart and outcome.comparisons:
        save_chart(outcome.comparisons, chart)
    raise typer.Exit(outcome.exit_status(strict))
