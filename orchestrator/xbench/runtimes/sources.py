"""A case's source files, found by reading its code and never by running it."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from xbench.model.cases import Function, Variant, is_expression
from xbench.model.languages import LANGUAGES
from xbench.model.results import Source
from xbench.runtimes.base import Runtime
from xbench.runtimes.files import mentioned
from xbench.runtimes.python import module_files
from xbench.runtimes.registry import runtime_for
from xbench.spec.locations import is_file

MAX_MENTIONED_BYTES = 64 << 20  # a larger file that code merely names is not taken for its own
MAX_READ_BYTES = 4 << 20
MAX_HASHED_FILES = 5_000
MAX_SHOWN_FILES = 20
MAX_SHOWN_CHARACTERS = 1 << 18


def read_source(variant: Variant) -> Source | None:
    """The variant's file and the user's code that it loads, as they are now."""
    function = variant.function
    expression = function.name if is_expression(function.name) else ""
    if not (function.file or expression):
        return None
    file = function.file or Path(f"{function.module}{variant.traits.suffix}")
    roots = (*variant.python_path, *filter(None, [variant.julia_project]))
    digest, texts = hashlib.sha256(), list[str]()
    if function.source:
        digest.update(function.source.encode())
        texts.append(function.source[:MAX_SHOWN_CHARACTERS])
    try:
        start = _own_files(function, _imports, roots) if function.file else ()
        for path in islice(_reach(start, lambda each: _imports(each, roots)), MAX_HASHED_FILES):
            digest.update(path.read_bytes())
            if len(texts) < MAX_SHOWN_FILES and _runtime_of(path):
                heading = f"# ---- {os.path.relpath(path, file.parent)} ----\n" * bool(texts)
                texts.append(heading + _text(path)[:MAX_SHOWN_CHARACTERS])
    except OSError:
        return None  # the worker says what is wrong
    if expression:
        digest.update(b"\0" + expression.encode())
        texts.append("# ---- what is timed ----\n" * bool(texts) + expression + "\n")
    return Source(file.name, digest.hexdigest(), "\n".join(texts))


def source_files(function: Function, import_from: Sequence[Path] = ()) -> Iterator[Path]:
    """All that another machine may need to run it: that code, its packages, and its data."""
    own = [*_own_files(function, _neighbours, import_from)]
    own += [function.pickled.path] if function.pickled else []
    return _reach(own, lambda file: _neighbours(file, import_from))


def _own_files(
    function: Function, named_by: Callable[..., Iterable[Path]], roots: Sequence[Path]
) -> Iterable[Path]:
    """Its file, and those that its setup or its call names."""
    if function.file is None:
        return module_files(function.module or "", roots)
    typed = [function.source, function.name if is_expression(function.name) else None]
    named = (path for text in typed if text for path in named_by(function.file, roots, text))
    saved = [function.file] if function.source is None else []
    return [*saved, *(path for path in named if path != function.file)]


def _neighbours(file: Path, import_from: Sequence[Path] = (), text: str = "") -> Iterator[Path]:
    if runtime := _runtime_of(file):
        text = text or _text(file)
        yield from runtime.imports(file, text, import_from)
        yield from runtime.companions(file, text, import_from)
        named = filter(is_file, mentioned(file, text))
        yield from (path for path in named if path.stat().st_size <= MAX_MENTIONED_BYTES)


def _imports(file: Path, roots: Sequence[Path], text: str = "") -> Iterable[Path]:
    runtime = _runtime_of(file)
    return runtime.imports(file, text or _text(file), roots) if runtime else ()


def _reach(start: Iterable[Path], next_of: Callable[[Path], Iterable[Path]]) -> Iterator[Path]:
    """Each file once, nearest first."""
    groups, seen = [start], set[str]()
    for group in groups:  # it grows as files are found
        for path in group:
            if (name := os.path.normpath(path)) not in seen:
                seen.add(name)
                yield path
                groups.append(next_of(path))


def _runtime_of(file: Path) -> Runtime | None:
    found = (name for name, traits in LANGUAGES.items() if traits.suffix == file.suffix)
    return next(map(runtime_for, found), None)


def _text(file: Path) -> str:
    with file.open("rb") as stream:
        return stream.read(MAX_READ_BYTES).decode("utf-8-sig", errors="replace")
