"""The user's files that travel with each case."""

import io
import os
import pickle
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

from xbench.cluster.relocation import is_built_in, rewritten
from xbench.errors import XbenchError
from xbench.model.cases import Case, Function
from xbench.paths import data_root
from xbench.runtimes.files import files_under
from xbench.runtimes.sources import source_files
from xbench.spec.locations import is_file
from xbench.units import size

MAX_BYTES = 2_000_000_000
MAX_FILES = 5_000
CHUNK_BYTES = 4 << 20
_PROJECT_FOLDERS = ("src", "ext", "deps")
_PROJECT_FILES = ("*Project.toml", "*Manifest*.toml", "*Preferences.toml", "*Artifacts.toml")


class FileBundle:
    """Lists everything at once, so that too much is refused before anything is measured."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._root, self._bytes = data_root(), 0
        self._found: dict[Path, Path] = {}  # by normalised path
        self._edited: dict[Path, bytes] = {}
        self._code, self._project = cache(self._find_code), cache(self._find_project)
        self.files(cases)

    def files(self, cases: Iterable[Case]) -> set[Path]:
        """Every path and function in a case's inputs and check travels, whatever its kind."""
        found: set[Path] = set()
        try:
            for case in (case for case in cases if not case.skip_reason):
                given = (case.inputs, case.gradient, case.check)
                rewritten(given, Function, lambda each: found.update(self._code(each, ())))
                rewritten(given, Path, lambda each: found.update(self._admit([each])))
                for variant in (case.reference, *case.variants):
                    found.update(self._code(variant.function, variant.python_path))
                    if variant.julia_project:
                        found.update(self._project(variant.julia_project))
        except OSError as error:
            raise _unreadable(error) from None
        return found

    def chunks(self, paths: Iterable[Path]) -> Iterator[bytes]:
        """Pickled lists of a path and its next bytes: small files together, large ones in parts."""
        parts, weight = [], 0
        try:
            for path in paths:
                edited = self._edited.get(path)
                with io.BytesIO(edited) if edited else self._found[path].open("rb") as stream:
                    while True:
                        parts.append((path, data := stream.read(CHUNK_BYTES - weight)))
                        if (weight := weight + len(data)) < CHUNK_BYTES:
                            break
                        yield pickle.dumps(parts)
                        parts, weight = [], 0
        except OSError as error:
            raise _unreadable(error) from None
        if parts:
            yield pickle.dumps(parts)

    def _admit(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in (path for path in paths if not is_built_in(path, self._root)):
            if (name := Path(os.path.normpath(path))) not in self._found:
                self._found[name] = path
                self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or len(self._found) > MAX_FILES:
                raise XbenchError(
                    f"With {path}, the files to send pass the limit of {size(MAX_BYTES)} or "
                    f"{MAX_FILES:,} files. Make large inputs with a function, and install large "
                    "packages on the machines."
                )
            yield name

    def _find_code(self, function: Function, import_from: tuple[Path, ...]) -> set[Path]:
        if function.file and is_built_in(function.file, self._root):
            return set()
        return set(self._admit(source_files(function, import_from)))

    def _find_project(self, project: Path) -> set[Path]:
        """A Julia environment, its own package, and the packages that it develops by path."""
        projects, found = [project], set[Path]()
        for folder in projects:  # it grows as they are found
            tables = [f for form in _PROJECT_FILES for f in folder.glob(form) if is_file(f)]
            code = [file for name in _PROJECT_FOLDERS for file in files_under(folder / name)]
            for file in (file for file in (*tables, *code) if file not in found):
                found |= self._find_code(Function("", file), ())
            projects += {each for file in tables for each in self._developed(file)} - {*projects}
        return found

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
                    self._edited[Path(os.path.normpath(file))] = tomli_w.dumps(table).encode()


def _entries(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A manifest's packages, or a project's sources."""
    for section in (table.get("deps"), table.get("sources")):
        for value in section.values() if isinstance(section, dict) else ():
            entries = value if isinstance(value, list) else [value]
            yield from (entry for entry in entries if isinstance(entry, dict))


def _unreadable(error: OSError) -> XbenchError:
    return XbenchError(f"Cannot read {error.filename} to send it: {error.strerror}.")
