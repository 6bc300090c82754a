"""`xbench compare`."""

from typing import Annotated

import typer

from xbench.cli.options import Chart, Db, EachMachine, Json, Scheduler, Strict, case_options
from xbench.paths import database_path
from xbench.spec.options import Options

Targets = Annotated[
    list[str] | None,
    typer.Argument(help="A workload, FILE:FUNCTION targets or whole scripts; the baseline first."),
]


@case_options()
def compare(
    targets: Targets = None,
    *,
    options: Options,
    chart: Chart = None,
    as_json: Json = False,
    strict: Strict = False,
    db: Db = None,
    scheduler: Scheduler = None,
    each_machine: EachMachine = False,
) -> None:
    """Measure the variants of one computation side by side, and say which is faster."""
    from xbench.commands.compare import compare
    from xbench.commands.placement import Placement

    placement, path = Placement(scheduler, each_machine), database_path(db)
    outcome = compare(targets or [], options, placement, path, chart, "json" if as_json else "text")
    raise typer.Exit(outcome.exit_status(strict))
