"""Hosts the Julia worker inside juliacall.

Run as a script, with the Julia code to evaluate and Julia's version.
"""

from __future__ import annotations

import importlib
import os
import sys

# Julia 1.12 takes a third of a second to compile its parser for a call from C. So its older parser
# reads juliacall's few lines, and the usual one then returns, as it was before any package loaded.
OLD_PARSER = "JULIA_USE_FLISP_PARSER"
USUAL_PARSER = f"""
let syntax = Base.JuliaSyntax
    delete!(ENV, "{OLD_PARSER}")
    hook = syntax.fix_world_age(syntax.core_parser_hook, Base._require_world_age[])
    syntax._set_core_parse_hook(hook)
end
"""


def main(code: str, version: str = "") -> None:
    swapping = version.startswith("1.12.") and OLD_PARSER not in os.environ
    if swapping:
        os.environ[OLD_PARSER] = "1"
    try:
        juliacall = importlib.import_module("juliacall")
    except Exception:
        if not swapping:
            raise
        del os.environ[OLD_PARSER]  # PythonCall must be compiled anew, which needs the usual one
        os.execv(sys.executable, [sys.executable, "-P", __file__, code])
    # Evaluation at the C level: `Main.seval` would first compile for seconds.
    whole = f"begin {USUAL_PARSER if swapping else ''}\n{code} end"
    juliacall.CONFIG["lib"].jl_eval_string(whole.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
