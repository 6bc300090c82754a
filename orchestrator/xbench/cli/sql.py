"""xbench sql"""

from pathlib import Path
from typing import Annotated, Final

import typer

from xbench.cli.options import Db
from xbench.errors import XbenchError
from xbench.paths import database_path


def sql(
    query: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="DuckDB's SQL, or - for standard input.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Read the query from a file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of objects.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
    schema: Annotated[bool, typer.Option("--schema", help="Describe the views.")] = False,
    db: Db = None,
) -> None:
    """Query the results. It changes neither the database nor any file."""
    from xbench.commands.sql import print_answer, print_schema

    if as_json + csv + markdown > 1:
        raise XbenchError("Choose one of --json, --csv and --markdown.")
    if (query is not None) + (file is not None) + schema != 1:
        raise XbenchError("Give one of a query, --file and --schema: xbench sql 'FROM best'")
    if schema:
        print_schema(as_json)
    else:
        form: Final = "json" if as_json else "csv" if csv else "markdown" if markdown else "table"
        print_answer(database_path(db), file or query or "", form)
