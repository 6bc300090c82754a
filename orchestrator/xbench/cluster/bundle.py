"""The user's files that travel with each case."""

import os
import tomllib
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from xbench.cluster.places import is_built_in, name_of
from xbench.errors import XbenchError
from xbench.model.cases import Case, Function
from xbench.paths import data_root
from xbench.runtimes.files import files_under
from xbench.runtimes.python import module_files
from xbench.runtimes.sources import neighbours
from xbench.spec.locations import is_file
from xbench.units import size

MAX_BYTES = 2_000_000_000
MAX_FILES = 5_000
PARCEL_BYTES = 4 << 20
_PROJECT_FOLDERS = ("src", "ext", "deps")
_PROJECT_FILES = ("*Project.toml", "*Manifest*.toml", "*Preferences.toml", "*Artifacts.toml")

_Find = Callable[[Any, tuple[Path, ...]], Iterable[Path]]


@dataclass(frozen=True)
class Piece:
    name: str
    offset: int
    data: bytes
    last: bool


class FileBundle:
    """Lists everything at once, so that too much is refused before anything is measured."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._root = data_root()
        self._files: dict[str, Path] = {}
        self._edited: dict[str, bytes] = {}
        self._bytes = 0
        self._known: dict[Hashable, frozenset[str]] = {}
        self.names(cases)

    def names(self, cases: Iterable[Case]) -> set[str]:
        try:
            return {name for case in cases for group in self._groups(case) for name in group}
        except OSError as error:
            raise _unreadable(error) from None

    def parcels(self, names: Iterable[str]) -> Iterator[list[Piece]]:
        """Small files together, and large ones in pieces."""
        parcel: list[Piece] = []
        weight = 0
        for name in names:
            for piece in self._pieces(name):
                parcel.append(piece)
                if (weight := weight + len(piece.data)) >= PARCEL_BYTES:
                    yield parcel
                    parcel, weight = [], 0
        if parcel:
            yield parcel

    def _pieces(self, name: str) -> Iterator[Piece]:
        if name in self._edited:
            yield Piece(name, 0, self._edited[name], last=True)
            return
        try:
            with self._files[name].open("rb") as stream:
                last = False
                while not last:
                    offset, data = stream.tell(), stream.read(PARCEL_BYTES)
                    last = len(data) < PARCEL_BYTES
                    yield Piece(name, offset, data, last)
        except OSError as error:
            raise _unreadable(error) from None

    def _groups(self, case: Case) -> Iterator[frozenset[str]]:
        if case.skip_reason:
            return
        inputs = (*case.inputs, *(case.gradient.small_inputs if case.gradient else ()))
        for function in (case.check.function, *(item.maker for item in inputs)):
            if function:
                yield self._once(_code, function)
        yield from (self._once(_data, item.path) for item in inputs if item.path)
        for variant in (case.reference, *case.variants):
            yield self._once(_code, variant.function, variant.python_path)
            if variant.julia_project:
                yield self._once(self._project, variant.julia_project)

    def _once(self, find: _Find, what: Hashable, roots: tuple[Path, ...] = ()) -> frozenset[str]:
        """The files that `find` gives, their neighbours, and theirs in turn."""
        key = (find.__name__, what, roots)
        if key not in self._known:
            names: set[str] = set()
            waiting = [find(what, roots)]
            while waiting:
                for path in waiting.pop():
                    if name_of(path) not in names and not is_built_in(path, self._root):
                        names.add(self._add(path))
                        waiting.append(neighbours(path, roots))
            self._known[key] = frozenset(names)
        return self._known[key]

    def _add(self, path: Path) -> str:
        name = name_of(path)
        if name not in self._files:
            self._files[name] = path
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or len(self._files) > MAX_FILES:
                raise XbenchError(
                    f"With {path}, the files to send pass the limit of {size(MAX_BYTES)} or "
                    f"{MAX_FILES:,} files. Make large inputs with a function, and install large "
                    "packages on the machines."
                )
        return name

    def _project(self, project: Path, _: object) -> Iterator[Path]:
        """The environment, its own package, and the packages that it develops by path."""
        projects = [project]
        for folder in projects:  # it grows as they are found
            for name in _PROJECT_FOLDERS:
                yield from files_under(folder / name)
            for file in filter(is_file, (f for form in _PROJECT_FILES for f in folder.glob(form))):
                yield file
                projects += {*self._developed(file)} - {*projects}

    def _developed(self, file: Path) -> Iterator[Path]:
        try:
            table = tomllib.loads(file.read_text(encoding="utf-8"))
        except ValueError:
            return  # Julia says what is wrong with it
        for entry in _entries(table):
            if isinstance(path := entry.get("path"), str):
                yield Path(os.path.normpath(file.parent / path))
                if path.startswith("/"):  # the copy is found only by a relative path
                    entry["path"] = os.path.relpath(path, file.parent)
                    self._edited[name_of(file)] = tomli_w.dumps(table).encode()


def _code(function: Function, roots: tuple[Path, ...]) -> Iterable[Path]:
    return [function.file] if function.file else module_files(function.module or "", roots)


def _data(path: Path, _: object) -> Iterable[Path]:
    return [path]


def _entries(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A manifest's packages, or a project's sources."""
    for section in (table.get("deps"), table.get("sources")):
        for value in section.values() if isinstance(section, dict) else ():
            entries = value if isinstance(value, list) else [value]
            yield from (entry for entry in entries if isinstance(entry, dict))


def _unreadable(error: OSError) -> XbenchError:
    return XbenchError(f"Cannot read {error.filename} to send it: {error.strerror}.")
