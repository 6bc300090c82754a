"""The files that a piece of code needs beside it, found by reading it and never by running it."""

import ast
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from xbench.spec.locations import is_file, is_folder

MAX_MENTIONED_BYTES = 64 << 20  # a larger file that code merely names stays at home
_MAX_READ_BYTES = 4 << 20
_QUOTED = re.compile(r""""([^"\n]{1,200})"|'([^'"\n]{1,200})'""")
# "data" / "w.npy", or joinpath(@__DIR__, "data", "w.csv")
_RUN = re.compile(rf"(?:{_QUOTED.pattern})(?:\s*[,/]\s*(?:{_QUOTED.pattern})){{0,4}}")


def neighbours(file: Path, import_from: Sequence[Path] = ()) -> Iterator[Path]:
    """What it imports, and the files that it names in quotes, which covers Julia's `include`."""
    if file.suffix not in (".py", ".jl"):
        return
    with file.open("rb") as stream:
        source = stream.read(_MAX_READ_BYTES)
    names = set(_quoted_paths(source.decode(errors="replace")))
    mentioned = [folder / name for name in names for folder in (file.parent, Path.cwd())]
    yield from (p for p in mentioned if is_file(p) and p.stat().st_size <= MAX_MENTIONED_BYTES)
    if file.suffix == ".py":
        # A folder that it names may be one that it adds to sys.path.
        roots = [import_root(file), *import_from, *filter(is_folder, mentioned)]
        roots = [root for root in roots if not root.name.endswith("-packages")]  # installed
        yield from module_files(_top_package(file), [import_root(file)])
        for module in {*_imports(source), *names}:
            yield from module_files(module, roots)


def import_root(file: Path) -> Path:
    """The folder that the worker puts on sys.path for this file."""
    root = file.parent
    while is_file(root / "__init__.py") and root.name.isidentifier():
        root = root.parent
    return root


def module_files(module: str, roots: Sequence[Path]) -> Iterator[Path]:
    """A module's file. A package travels whole, since it may load any part of itself."""
    parts = module.split(".")
    for place in roots if all(part.isidentifier() for part in parts) else ():
        for part in parts:
            place /= part
            if is_file(place / "__init__.py"):
                yield from files_under(place)
                break
            compiled = place.parent.glob(f"{part}.*so") if is_folder(place.parent) else ()
            yield from filter(is_file, (place.with_suffix(".py"), *compiled))


def files_under(folder: Path) -> Iterator[Path]:
    """Without hidden files and caches. Links to folders are not followed."""
    for here, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from filter(is_file, (Path(here, name) for name in names if name[0] != "."))


def _top_package(file: Path) -> str:
    return file.relative_to(import_root(file)).parts[0].removesuffix(".py")


def _quoted_paths(text: str) -> Iterator[str]:
    for run in _RUN.finditer(text):
        parts = [double or single for double, single in _QUOTED.findall(run[0])]
        for name in (*parts, *("/".join(parts[:end]) for end in range(2, len(parts) + 1))):
            hidden = any(part[:1] == "." and part.strip(".") for part in name.split("/"))
            if not (hidden or name.startswith("/") or "\0" in name):
                yield name


def _imports(source: bytes) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # it may be for a newer Python than this
        found = re.findall(rb"^\s*(?:from|import)\s+([\w.]+)", source, re.MULTILINE)
        yield from (name.decode() for name in found)
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (f"{node.module}.{alias.name.strip('*') or '_'}" for alias in node.names)
