"""A variant's files: the code that its worker loaded, and the data that this reads or names."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from xbench.files import decode
from xbench.model.cases import Function, Variant, is_expression
from xbench.model.protocol import FindStrings, FoundStrings, ListFiles, LoadedFiles
from xbench.model.results import Source
from xbench.runtimes.files import in_project
from xbench.runtimes.process import Worker
from xbench.spec.locations import is_file, is_folder

MAX_HASHED_BYTES = 64 << 20  # a larger file goes by its size and date
MAX_PARSED_BYTES = 4 << 20  # larger code is a table of numbers
MAX_SHOWN_FILES = 20
MAX_SHOWN_CHARACTERS = 1 << 18
MOST_STEPS = 8  # folders that a path may go on from; a run of ".." would multiply them
UNKNOWN = "unknown"  # in place of a digest; no file has it

Parse = Callable[[FindStrings], FoundStrings]


@dataclass(frozen=True)
class CodeFiles:
    """The files of one function, as they were just after it had loaded."""

    code: tuple[Path, ...] = ()  # its own file first
    data: tuple[Path, ...] = ()
    digests: dict[str, str] = field(default_factory=dict)  # of both, by path


def own_file(function: Function) -> tuple[Path, ...]:
    return (function.file,) if function.file and function.source is None else ()


def before_loading(function: Function) -> CodeFiles:
    """All that is known of code that has not loaded: it may depend on any other file."""
    return CodeFiles(own_file(function), (), {str(function.file or function.module): UNKNOWN})


def loaded_by(worker: Worker, variant: Variant) -> CodeFiles:
    """Ask after a call, since that may load more."""
    return code_files(variant, worker.request(ListFiles()), worker.request)


def code_files(variant: Variant, loaded: LoadedFiles, parse: Parse) -> CodeFiles:
    function, here = variant.function, variant.working_folder or Path.cwd()
    code = _distinct([*own_file(function), *map(Path, loaded.code)])
    opened = in_project(map(Path, loaded.opened), function.file)
    named = named_by([*typed_code(function), *saved_code(code)], parse, here)
    named += [function.data] if function.data else []
    files = _distinct([*code, *filter(is_file, [*opened, *named])])
    return CodeFiles(code, files[len(code) :], {str(path): digest_of(path) for path in files})


def typed_code(function: Function) -> list[tuple[Path, str]]:
    """Its setup and its expression, each with the place where it counts as lying."""
    texts = [function.source, function.name if is_expression(function.name) else None]
    return [(function.file or Path.cwd() / "<code>", text) for text in texts if text]


def saved_code(files: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    for file in files:
        with suppress(OSError):  # loading it says what is wrong
            if file.suffix != ".so" and file.stat().st_size <= MAX_PARSED_BYTES:
                yield file, decode(file.read_bytes(), file, errors="replace")


def named_by(code: Sequence[tuple[Path, str]], parse: Parse, here: Path) -> list[Path]:
    """The files and folders that string literals name, from beside their code or from `here`."""
    found = parse(FindStrings([text for _, text in code])).strings
    return [
        path
        for (file, _), strings in zip(code, found, strict=True)
        for folder in dict.fromkeys([file.parent, here])
        for path in _paths_among(strings, folder)
    ]


def _paths_among(strings: Sequence[str], folder: Path) -> Iterator[Path]:
    """A string may go on from the ones before it, as in `joinpath("data", "w.csv")`."""
    reached: list[Path] = []
    for string in strings:
        # It may begin with a slash and still be relative, as in f"{here}/w.csv".
        names = {string, string.lstrip("/")} if string.strip("/") and "\0" not in string else ()
        paths = {place / name for place in (folder, *reached) for name in names}
        reached = [path for path in _distinct(sorted(paths)) if is_folder(path)][:MOST_STEPS]
        yield from (*reached, *filter(is_file, sorted(paths)))


def _distinct(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))


def digest_of(file: Path) -> str:
    try:
        status = file.stat()
        if not 0 < status.st_size <= MAX_HASHED_BYTES:  # /proc has no sizes, and may never end
            return f"{status.st_size} {status.st_mtime_ns if status.st_size else 0}"
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return UNKNOWN


def source_of(variant: Variant, code: Sequence[Path]) -> Source | None:
    """What is stored and shown of a variant: its setup, its code and its expression."""
    function = variant.function
    expression = function.name if is_expression(function.name) else ""
    if not (function.file or expression or code):
        return None
    file = function.file or (code[0] if code else Path(f"{function.module}{variant.traits.suffix}"))
    digest = hashlib.sha256((function.source or "").encode())
    parts = [("", function.source)] if function.source else []
    try:
        for path in code:
            digest.update(path.read_bytes())
    except OSError:
        return None  # the worker says what is wrong
    shown = saved_code(code[:MAX_SHOWN_FILES])
    parts += [(os.path.relpath(path, file.parent), text) for path, text in shown]
    if own := "".join(f"{name} = {code}\n" for name, code in variant.own_inputs):
        digest.update(b"\0" + own.encode())
        parts.append(("its own inputs", own))
    if expression:
        digest.update(b"\0" + expression.encode())
        parts.append(("what is timed", expression + "\n"))
    texts = [
        (f"# ---- {name} ----\n" if number else "") + text[:MAX_SHOWN_CHARACTERS]
        for number, (name, text) in enumerate(parts)
    ]
    return Source(file.name, digest.hexdigest(), "\n".join(texts))
