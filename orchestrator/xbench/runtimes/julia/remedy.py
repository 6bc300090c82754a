"""How to get a package that is missing, in words that allow for the settings in force."""

import os
from collections.abc import Iterable

from xbench.runtimes.julia.project import DEFAULT_PACKAGES
from xbench.runtimes.julia.servers import UNREACHABLE, offline


def remedy(name: str, problems: Iterable[str] = ()) -> str:
    if name in DEFAULT_PACKAGES:
        return julia_remedy("", problems)
    return julia_remedy("--cuda" if name == "CUDA" else f"--julia-package {name}", problems)


def julia_remedy(flag: str, problems: Iterable[str] = ()) -> str:
    """`problems` are the reasons why packages are missing."""
    if os.environ.get("XBENCH_JULIA_PROJECT"):
        return "Use Pkg.add in the environment that XBENCH_JULIA_PROJECT names."
    command = f"xbench setup {flag}".strip()
    if offline():
        return f"Unset XBENCH_JULIA_OFFLINE and run `{command}`."
    if any(problem.startswith(UNREACHABLE) for problem in problems):
        return f"Once Julia's package server can be reached, run `{command}`."
    return f"Run `{command}`."
