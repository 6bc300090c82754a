"""Paths as people write them → files, functions, interpreters and projects that exist."""

import os
import re
import shutil
from pathlib import Path

from xbench.errors import XbenchError, suggest
from xbench.model.cases import Function
from xbench.spec.values import shown

_PROJECT_FILES = ("JuliaProject.toml", "Project.toml")


def absolute(path: str | Path, folder: Path) -> Path:
    """Links are kept: a virtual environment's interpreter is a link, and its place matters."""
    if "\0" in str(path):
        raise XbenchError(f"{shown(str(path))} is not a path. Remove its null character.")
    joined = folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises on an unknown ~user)
    tidy = Path(os.path.normpath(joined))
    # After a linked folder, ".." leads somewhere other than the text suggests.
    return tidy if os.path.realpath(tidy) == os.path.realpath(joined) else joined


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path's raises on a name that is too long)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def existing_file(path: str | Path, folder: Path) -> Path:
    found = absolute(path, folder)
    if is_file(found):
        return found
    if is_folder(found):
        raise XbenchError(f"{displayed(found)} is a folder. Name a file in it.")
    alike = found.parent.glob("*") if is_folder(found.parent) else ()
    names = sorted(other.name for other in alike if other.suffix == found.suffix)
    advice = suggest(found.name, names) if names else "Check the path."
    raise XbenchError(f"there is no file {displayed(found)}. {advice}")


def displayed(path: Path) -> str:
    """Relative to the current folder, where it lies inside it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def dotted_name(name: str) -> str:
    """A function's or module's name in either language, such as `sort!` or `linalg.norm`."""
    if not re.fullmatch(r"[^\s\d.(),:;=\"'@/\\#][^\s(),:;=\"'@/\\#]*", name) or name.endswith("."):
        raise XbenchError(f"{shown(name)} is not a name. Give the name alone, without arguments.")
    return name


def python_function(text: str, folder: Path) -> Function:
    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        raise XbenchError(f"{shown(text)} does not name a Python function. Write file.py:function.")
    return Function(dotted_name(name), file=existing_file(file, folder))


def interpreter(path: str | Path, folder: Path) -> Path:
    """A Python executable, from its path, its environment's folder, or its name on PATH."""
    found = absolute(path, folder)
    if is_folder(found):
        found = found / "bin" / "python"
    if is_file(found) and os.access(found, os.X_OK):
        return found
    if "/" not in str(path) and (on_path := shutil.which(path)):
        return Path(on_path).absolute()
    raise XbenchError(
        f"there is no Python at {displayed(found)}. Name an interpreter or a virtual environment."
    )


def julia_project(path: str | Path, folder: Path) -> Path:
    found = absolute(path, folder)
    if found.name in _PROJECT_FILES:
        found = found.parent
    if not _is_project(found):
        raise XbenchError(f"there is no Project.toml in {found}. Name the folder that holds one.")
    return found


def nearest_project(start: Path) -> Path | None:
    """The project around a folder. xbench's own is always on the load path, so it is left out."""
    found = next((folder for folder in (start, *start.parents) if _is_project(folder)), None)
    return None if found and is_file(found / "src" / "XBench.jl") else found


def _is_project(folder: Path) -> bool:
    return any(is_file(folder / name) for name in _PROJECT_FILES)
