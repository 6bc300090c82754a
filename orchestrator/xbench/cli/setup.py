"""xbench setup"""

import re
import sys
from typing import Annotated

import typer

from xbench.errors import XbenchError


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
    from xbench.report.checks import check_lines
    from xbench.runtimes.diagnosis import julia_checks, python_checks
    from xbench.runtimes.extras import COMPILED_AGAINST_TORCH, install_python_extras, julia_extras
    from xbench.runtimes.julia.install import set_up_julia

    def say(message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    known = julia_extras()
    named = [_package_name(word) for typed in julia_package or () for word in typed.split(",")]
    wanted = [*known.cpu * extras, *known.cuda * cuda, *named]
    julia = set_up_julia(say, wanted)
    failures = install_python_extras(say) if extras else {}
    print(*check_lines([*python_checks(failures), *julia_checks(julia, wanted)]), sep="\n")
    unmet = [name for name in wanted if name not in julia.packages]
    unmet += [name for name in failures if name != COMPILED_AGAINST_TORCH]
    if unmet:
        raise XbenchError(f"asked for, but not installed: {', '.join(unmet)}. See above for why.")


def _package_name(typed: str) -> str:
    name = typed.strip().removesuffix(".jl")
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", name):
        raise XbenchError(f"{typed[:100]!r} is not the name of a Julia package, such as Strided.")
    return name
