"""xbench export"""

from pathlib import Path
from typing import Annotated

import typer

from xbench.cli.options import Db
from xbench.errors import XbenchError
from xbench.paths import database_path


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    kind: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="parquet or csv.")
    ] = "parquet",
    db: Db = None,
) -> None:
    """Write the whole database as Parquet or CSV files."""
    from xbench.store.export import export
    from xbench.units import plural

    kind = kind.lower()
    if kind not in ("parquet", "csv"):
        raise XbenchError(f"--format is parquet or csv, not '{kind}'.")
    count = export(database_path(db), folder.expanduser(), "csv" if kind == "csv" else "parquet")
    print(f"Exported {plural(count, 'comparison')}. Start with {folder}/results.{kind}.")
