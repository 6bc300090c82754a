"""The entry point. Commands import their heavy libraries when they run, so help is quick."""

import sys

import typer

from xbench.cli.doctor import doctor
from xbench.cli.list import list_
from xbench.cli.new import new
from xbench.cli.setup import setup
from xbench.cli.site import site
from xbench.errors import XbenchError

app = typer.Typer(
    help="Which is faster, Julia or Python, by how much, and is the comparison fair?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(setup)
app.command()(doctor)
app.command("list")(list_)
app.command()(new)
app.command()(site)


def main() -> None:
    try:
        app(prog_name="xbench")
    except XbenchError as error:
        print(f"xbench: {error}", file=sys.stderr)
        sys.exit(2)
