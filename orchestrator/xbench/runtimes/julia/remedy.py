"""How to get a package that is missing, in words that allow for the settings in force."""

import os

from xbench.runtimes.julia.project import DEFAULT_PACKAGES
from xbench.runtimes.julia.servers import offline


def remedy(name: str) -> str:
    if name in DEFAULT_PACKAGES:
        return julia_remedy("")
    return julia_remedy("--cuda" if name == "CUDA" else f"--julia-package {name}")


def julia_remedy(flag: str) -> str:
    if os.environ.get("XBENCH_JULIA_PROJECT"):
        return "Use Pkg.add in the environment that XBENCH_JULIA_PROJECT names."
    command = f"xbench setup {flag}".strip()
    return f"Unset XBENCH_JULIA_OFFLINE and run `{command}`." if offline() else f"Run `{command}`."
