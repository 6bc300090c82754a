"""Installs a program from conda-forge, for `.ci/run`: `from_conda.py PREFIX NAME VERSION`."""

import asyncio
import os
import sys
from pathlib import Path

from xbench.runtimes.julia.download import from_conda

if __name__ == "__main__":
    prefix, name, version = sys.argv[1:]
    channel = os.environ.get("XBENCH_CONDA_CHANNEL") or "conda-forge"
    try:
        asyncio.run(from_conda(channel, Path(prefix), name, version))
    except Exception as error:
        sys.exit(f"Could not install {name} from {channel}: {error}")
