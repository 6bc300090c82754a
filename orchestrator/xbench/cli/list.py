"""xbench list"""

from typing import Annotated

import typer

from xbench.cli.options import Json


def list_(
    name: Annotated[str | None, typer.Argument(help="A workload or suite to show in full.")] = None,
    as_json: Json = False,
) -> None:
    """List the workloads and suites, or show one of them."""
    from xbench.commands.listing import list_workloads

    list_workloads(name, as_json)
