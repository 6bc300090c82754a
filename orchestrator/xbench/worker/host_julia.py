"""Hosts the Julia worker inside juliacall. Run as a script, with the Julia code to evaluate."""

from __future__ import annotations

import importlib
import sys

if __name__ == "__main__":
    juliacall = importlib.import_module("juliacall")
    # One evaluation at the C level: `Main.seval` would first compile for seconds.
    juliacall.CONFIG["lib"].jl_eval_string(sys.argv[1].encode())
