"""Fair, repeatable comparisons of one computation in Julia and in Python."""

from typing import TYPE_CHECKING, Any

from xbench.errors import XbenchError

if TYPE_CHECKING:
    from xbench.api import Result, compare, explain
    from xbench.spec.in_memory import julia, python, text

__all__ = ["Result", "XbenchError", "compare", "explain", "julia", "python", "text"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, which keeps `xbench --help` quick.
    if name in ("Result", "compare", "explain"):
        from xbench import api

        return getattr(api, name)
    if name in ("julia", "python", "text"):
        from xbench.spec import in_memory

        return getattr(in_memory, name)
    raise AttributeError(f"module 'xbench' has no attribute '{name}'")
