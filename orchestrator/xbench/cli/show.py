"""`xbench show`."""

from typing import Annotated

import typer

from xbench.cli.options import Chart, Db, Json
from xbench.paths import database_path

RunId = Annotated[str | None, typer.Argument(help="A run's id, or its start. [default: the last]")]


def show(run: RunId = None, chart: Chart = None, as_json: Json = False, db: Db = None) -> None:
    """Print a stored run, with all its details."""
    from xbench.commands.show import show

    show(database_path(db), run, chart, as_json)
