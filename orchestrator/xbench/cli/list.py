"""xbench list"""

import json
import sys
from typing import Annotated

import typer

from xbench.cli.options import Json


def list_(
    name: Annotated[str | None, typer.Argument(help="A workload or suite to show in full.")] = None,
    as_json: Json = False,
) -> None:
    """List the workloads and suites, or show one of them."""
    from xbench.report import listing
    from xbench.report.tables import printable
    from xbench.spec.browse import all_suites, all_workloads, look_up

    def warn(problem: str) -> None:
        print(f"xbench: left out: {printable(problem)}", file=sys.stderr)

    workloads, suite = look_up(name) if name else (all_workloads(warn), None)
    if as_json:
        print(json.dumps([listing.workload_facts(workload) for workload in workloads], indent=2))
    elif suite:
        print(*listing.suite_page(suite), sep="\n")
    elif name:
        print(*listing.workload_page(workloads[0]), sep="\n")
    else:
        print(*listing.overview(workloads, all_suites(warn)), sep="\n")
