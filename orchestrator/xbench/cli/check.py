"""xbench check"""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from xbench.cli.options import Json, case_options
from xbench.messages import to_stderr
from xbench.spec.options import Options


@case_options("quick", "baseline", "control")
def check(
    suite: Annotated[str, typer.Argument(metavar="SUITE", help="A suite's name or path.")],
    against: Annotated[
        str, typer.Option("--against", metavar="GIT_REF", help="The commit that has the old code.")
    ],
    options: Options,
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="TAG", help="Check only the workloads with this tag."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure the working tree against a commit. Exits with 3 on a regression."""
    from xbench.commands.check.gate import check
    from xbench.report.pull_request import markdown

    checked = check(suite, against, options, tags or (), to_stderr)
    print(json.dumps(asdict(checked), indent=2) if as_json else "\n".join(markdown(checked)))
    raise typer.Exit(checked.exit_status)
