"""xbench run"""

import json
import shlex
import sys
from typing import Annotated

import typer

from xbench.cli.options import Chart, Db, Json, Strict, case_options
from xbench.cli.placement import EachMachine, Scheduler
from xbench.spec.options import Options


@case_options("inputs")
def run(
    suite: Annotated[str, typer.Argument(metavar="SUITE", help="A suite's name or path.")],
    *,
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="TAG", help="Only cases with this tag; repeat to narrow."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the cases and estimate the time.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the last run of this suite.")
    ] = False,
    options: Options,
    chart: Chart = None,
    as_json: Json = False,
    strict: Strict = False,
    db: Db = None,
    scheduler: Scheduler = None,
    each_machine: EachMachine = False,
) -> None:
    """Measure every case of a suite. Options override the suite's settings."""
    from xbench.commands.placement import Placement
    from xbench.paths import database_path
    from xbench.report import suite_run
    from xbench.report.document import to_document
    from xbench.report.tables import printable
    from xbench.report.terminal import print_comparisons

    def say(message: str) -> None:
        print(printable(message), file=sys.stderr)

    if chart:
        from xbench.report.charts.figure import check_chart_path, save_chart

        check_chart_path(chart)
    placement = Placement(scheduler, each_machine)
    plan = placement.plan_suite(suite, options, tags or (), database_path(db), resume, say)
    if dry_run:
        if as_json:
            print(json.dumps(suite_run.plan_facts(plan), indent=2))
        else:
            print(*suite_run.plan_lines(plan), sep="\n")
        return
    command = shlex.join(["xbench", *sys.argv[1:]])
    outcome = placement.carry_out(plan, command, say)
    if as_json:
        print(json.dumps(to_document(outcome.run, outcome.comparisons), indent=2))
    else:
        print_comparisons(outcome.comparisons)
        print("", *suite_run.closing_lines(plan, outcome), sep="\n")
    if outcome.interrupted:
        say(f"To go on: {command if resume else f'{command} --resume'}")
    if chart and outcome.comparisons:
        save_chart(outcome.comparisons, chart)
    raise typer.Exit(outcome.exit_status(strict))
