"""`xbench site DIR`"""

from pathlib import Path
from typing import Annotated

import typer

from xbench.cli.options import Db
from xbench.paths import database_path


def site(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the pages.")],
    title: Annotated[str, typer.Option(help="The front page's heading.")] = "Julia or Python?",
    db: Db = None,
) -> None:
    """Write the stored results as a static website."""
    from xbench.report.site.build import build_site

    print(build_site(database_path(db), folder, title))
