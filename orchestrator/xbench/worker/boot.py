"""Starts a worker in any interpreter, whether or not xbench is installed there.

Run as a script. Further arguments are folders of xbench's own packages, to stand behind the user's.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    sys.path.extend(folder for folder in sys.argv[1:] if folder not in sys.path)
    del sys.argv[1:]
    try:
        importlib.import_module("numpy")
    except ImportError:
        sys.exit(f"{sys.executable} has no NumPy. Install it there, or choose another --python.")
    package = ModuleType("xbench_worker")
    package.__path__ = [str(here)]
    sys.modules[package.__name__] = package
    importlib.import_module("xbench_worker.server").serve()


if __name__ == "__main__":
    main()
