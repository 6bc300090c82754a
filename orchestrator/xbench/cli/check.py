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
    first: Annotated[
        str | None,
        typer.Argument(metavar="SUITE", help="A suite, or else a workload or FILE:FUNCTION."),
    ] = None,
    more: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGETS", help="More workloads, or more functions."),
    ] = None,
    *,
    against: Annotated[
        str, typer.Option("--against", metavar="GIT_REF", help="The commit that has the old code.")
    ],
    options: Options,
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", metavar="TAG", help="Check only the workloads with this tag."),
    ] = None,
    allow_changed_output: Annotated[
        bool,
        typer.Option(
            "--allow-changed-output", help="The new code is meant to answer unlike the old."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure the working tree against a commit. Exits with 3 if slower, and 1 if wrong."""
    from xbench.commands.check.gate import check
    from xbench.report.pull_request import markdown

    targets = [] if first is None else [first, *(more or ())]
    checked = check(
        targets, against, options, tags or (), to_stderr, allow_changed_output=allow_changed_output
    )
    print(json.dumps(asdict(checked), indent=2) if as_json else "\n".join(markdown(checked)))
    raise typer.Exit(checked.exit_status)
