"""xbench runs, and xbench delete"""

from typing import Annotated

import typer

from xbench.cli.options import Db, Json
from xbench.paths import database_path


def runs(as_json: Json = False, db: Db = None) -> None:
    """List the stored runs, oldest first."""
    from xbench.commands.runs import show_runs

    show_runs(database_path(db), as_json)


def delete(
    ids: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Ids from `xbench runs`, or their starts.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask; for scripts.")] = False,
    db: Db = None,
) -> None:
    """Delete stored runs and their results, after asking."""
    from xbench.commands.runs import delete

    if not delete(database_path(db), ids, yes):
        raise typer.Exit(1)
