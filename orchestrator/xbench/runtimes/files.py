"""The files in a folder, and those that a piece of code names in quotes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from xbench.spec.locations import is_file

_QUOTED = re.compile(r""""([^"\n]{1,200})"|'([^'"\n]{1,200})'""")
# "data" / "w.npy", or joinpath(@__DIR__, "data", "w.csv")
_RUN = re.compile(rf"(?:{_QUOTED.pattern})(?:\s*[,/]\s*(?:{_QUOTED.pattern})){{0,4}}")


def files_under(folder: Path) -> Iterator[Path]:
    """Without hidden files and caches. Links to folders are not followed."""
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from filter(is_file, (Path(here, name) for name in names if name[0] != "."))


def quoted_paths(text: str) -> Iterator[str]:
    for run in _RUN.finditer(text):
        parts = [double or single for double, single in _QUOTED.findall(run[0])]
        for name in (*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))):
            hidden = any(part[:1] == "." and part.strip(".") for part in name.split("/"))
            if not (hidden or name.startswith("/") or "\0" in name):
                yield name


def mentioned(file: Path, text: str) -> list[Path]:
    """Where each quoted name would be: beside the file, or in the current folder."""
    names = dict.fromkeys(quoted_paths(text))
    return [folder / name for name in names for folder in (file.parent, Path.cwd())]
