"""`xbench show`."""

import json as json_module
from typing import Annotated

import typer

from xbench.cli.options import Chart, Db, Json

RunId = Annotated[str | None, typer.Argument(help="A run's id, or its start. [default: the last]")]


def show(run: RunId = None, chart: Chart = None, json: Json = False, db: Db = None) -> None:
    """Print a stored run again."""
    from xbench.paths import database_path
    from xbench.report.document import to_document
    from xbench.report.terminal import print_comparisons, print_run
    from xbench.store.read import load_run

    stored, comparisons = load_run(database_path(db), run, slices=False)
    if json:
        print(json_module.dumps(to_document(stored, comparisons), indent=2))
    else:
        print_run(stored)
        print_comparisons(comparisons)
    if chart:
        from xbench.report.charts.figure import save_chart

        save_chart(comparisons, chart)
