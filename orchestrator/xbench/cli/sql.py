"""xbench sql"""

import json
import shutil
import sys
from pathlib import Path
from typing import Annotated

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
    from xbench.report import answers
    from xbench.report.tables import printable
    from xbench.store import spool
    from xbench.store.query import ask, describe_views

    if as_json + csv + markdown > 1:
        raise XbenchError("Choose one of --json, --csv and --markdown.")
    if (query is not None) + (file is not None) + schema != 1:
        raise XbenchError("Give one of a query, --file and --schema: xbench sql 'FROM best'")
    if schema:
        views = describe_views()
        print(json.dumps(views, indent=2) if as_json else "\n".join(answers.schema_lines(views)))
        return
    path = database_path(db)
    if spool.waiting(path):
        spool.to_stderr(
            "Some results wait beside the database, and this query does not see them. "
            "`xbench show` takes them in."
        )
    with ask(path, _text(query, file)) as answer:
        if as_json or csv:
            lines = answers.json_lines(answer) if as_json else answers.csv_lines(answer)
        elif markdown:
            lines = answers.markdown_lines(answer)
        else:
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
            lines = answers.table_lines(answer, width, spool.to_stderr)
        # CSV keeps every character, unless a terminal would act on it.
        for line in map(printable, lines) if csv and sys.stdout.isatty() else lines:
            print(line)


def _text(query: str | None, file: Path | None) -> str:
    from xbench.store.text_files import decode, read_text

    if file is not None:
        return read_text(file)
    return decode(sys.stdin.buffer.read()) if query == "-" else query or ""
