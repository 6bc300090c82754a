"""xbench new"""

from typing import Annotated

import typer


def new(name: Annotated[str, typer.Argument(help="The workload's name, or FOLDER/NAME.")]) -> None:
    """Start a workload: a TOML, a Julia and a Python file."""
    from xbench.commands.new import new

    new(name)
