"""The files in a folder, and the folder that counts as the user's project."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from xbench.spec.locations import is_file

_PROJECT_MARKS = (".git", "pyproject.toml", "Project.toml", "JuliaProject.toml")


def files_under(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Without hidden files and caches. Links to folders are not followed."""
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        wanted = (Path(here, name) for name in names if name[0] != "." and name.endswith(suffix))
        yield from filter(is_file, wanted)


def project_of(folder: Path) -> Path:
    """The repository or package around a folder, else the folder itself.

    The home folder is no project, even where its settings are under version control.
    """
    above = [each for each in (folder, *folder.parents) if not Path.home().is_relative_to(each)]
    marked = (each for mark in _PROJECT_MARKS for each in above if (each / mark).exists())
    return next(marked, folder)


def in_project(files: Iterable[Path], code: Path | None) -> list[Path]:
    """The files that lie in the project of some code or of the current folder, and are not hidden.

    A link counts by where it leads.
    """
    folders = [Path.cwd(), *([code.parent] if code else [])]
    roots = {project_of(folder.resolve()) for folder in folders}
    return [file for file in files if any(_is_shown_in(root, file.resolve()) for root in roots)]


def _is_shown_in(root: Path, file: Path) -> bool:
    inside = root != root.parent and file.is_relative_to(root)
    return inside and not any(part.startswith(".") for part in file.relative_to(root).parts)
