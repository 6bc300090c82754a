"""Where the caller's files lie on another machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, cast

from xbench.errors import XbenchError
from xbench.paths import data_root

BUILT_IN_FOLDERS = ("python_impls", "julia/impls")

T = TypeVar("T")


def is_built_in(path: Path, root: Path) -> bool:
    return any(path.is_relative_to(root / folder) for folder in BUILT_IN_FOLDERS)


def name_of(path: Path) -> str:
    """The whole path, so that files keep their places relative to each other."""
    return os.path.normpath(path).lstrip("/")


def inside(folder: Path, name: str) -> Path:
    parts = PurePosixPath(name).parts
    if name.startswith("/") or ".." in parts or "\0" in name:
        raise XbenchError(f"The file name {name!r} leads outside the folder for received files.")
    return folder.joinpath(*parts)


@dataclass(frozen=True)
class Relocation:
    folder: Path  # where received files are
    callers_root: Path  # the caller's data_root()

    def place(self, path: Path) -> Path:
        if is_built_in(path, self.callers_root):
            return inside(data_root(), name_of(path.relative_to(self.callers_root)))
        return inside(self.folder, name_of(path))

    def moved(self, value: T) -> T:
        """With every path leading to this machine's copy."""
        return cast(T, rewritten(value, Path, self.place))

    def as_at_home(self, value: T) -> T:
        """With messages naming the caller's files."""
        return cast(T, rewritten(value, str, lambda text: text.replace(str(self.folder), "")))


def rewritten(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """A record with each value of one kind changed, at any depth.

    Interpreters are left as they are: they cannot travel.
    """
    if isinstance(value, kind):
        return change(value)
    if type(value) is tuple:
        return tuple(rewritten(item, kind, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.name != "python"]
        return replace(value, **{n: rewritten(getattr(value, n), kind, change) for n in names})
    return value
