"""xbench run"""

from typing import Annotated

import typer

from xbench.cli.options import (
    Chart,
    Db,
    Details,
    EachMachine,
    Json,
    Scheduler,
    Strict,
    case_options,
)
from xbench.messages import to_stderr
from xbench.paths import database_path
from xbench.spec.options import Options


@case_options("inputs", "py", "jl", "py_setup", "jl_setup")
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
    details: Details = False,
    strict: Strict = False,
    db: Db = None,
    scheduler: Scheduler = None,
    each_machine: EachMachine = False,
) -> None:
    """Measure every case of a suite. Options override the suite's settings."""
    from xbench.commands.output import check_chart
    from xbench.commands.placement import Placement
    from xbench.commands.suite import list_cases, run_suite

    check_chart(chart)
    placement = Placement(scheduler, each_machine)
    plan = placement.plan_suite(suite, options, tags or (), database_path(db), resume, to_stderr)
    if dry_run:
        list_cases(plan, as_json)
    else:
        outcome = run_suite(plan, placement, resume, chart, as_json, details)
        raise typer.Exit(outcome.exit_status(strict))
