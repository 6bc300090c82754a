"""Where the caller's files lie on another machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from xbench.paths import data_root

BUILT_IN_FOLDERS = ("python_impls", "julia/impls")

T = TypeVar("T")


def is_built_in(path: Path, root: Path) -> bool:
    return any(path.is_relative_to(root / folder) for folder in BUILT_IN_FOLDERS)


@dataclass(frozen=True)
class Relocation:
    """Maps the caller's paths to this machine's."""

    folder: Path  # where received files are
    callers_root: Path  # the caller's data_root()

    def place(self, path: Path) -> Path:
        if is_built_in(whole := Path(os.path.normpath("/" / path)), self.callers_root):
            return data_root() / whole.relative_to(self.callers_root)
        return self.copy_of(whole)

    def copy_of(self, path: Path) -> Path:
        """Under its whole path, so that files keep their places relative to each other."""
        return self.folder / os.path.normpath("/" / path).lstrip("/")

    def moved(self, value: T) -> T:
        """The value with every path leading to this machine's copy."""
        return rewritten(value, Path, self.place)

    def restored(self, value: T) -> T:
        """The value with its messages naming the caller's files."""
        return rewritten(value, str, lambda text: text.replace(str(self.folder), ""))


def rewritten(value: T, kind: type, change: Callable[[Any], Any]) -> T:
    """A record with each value of one kind changed, at any depth. Interpreters cannot travel."""
    if isinstance(value, kind):
        return cast(T, change(value))
    if type(value) is tuple:
        return cast(T, tuple(rewritten(item, kind, change) for item in cast(Any, value)))
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.name != "python"]
        return replace(value, **{n: rewritten(getattr(value, n), kind, change) for n in names})
    return value
