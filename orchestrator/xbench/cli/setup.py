"""xbench setup"""

from typing import Annotated

import typer


def setup(
    extras: Annotated[
        bool, typer.Option("--extras", help="Add every package that built-in CPU variants use.")
    ] = False,
    cuda: Annotated[
        bool, typer.Option("--cuda", help="Add CUDA.jl, and what built-in GPU variants use.")
    ] = False,
    julia_package: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add this Julia package. Repeatable.")
    ] = None,
) -> None:
    """Install Julia and its packages, trying again whatever failed before."""
    from xbench.commands.setup import setup

    setup(extras, cuda, julia_package or ())
