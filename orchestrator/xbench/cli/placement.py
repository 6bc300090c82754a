"""The options that send `compare` and `run` to a cluster."""

from typing import Annotated

import typer

Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Measure on this Dask cluster: tcp://HOST:8786."
    ),
]
EachMachine = Annotated[
    bool, typer.Option("--each-machine", help="Run every case on every kind of machine there.")
]
