"""A variant's source as it is when measured, with the neighbouring files that it pulls in."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from xbench.model.cases import Variant
from xbench.model.results import Source

TEXT_LIMIT = 1 << 18
FILE_LIMIT = 20
_INCLUDE = re.compile(r'^\s*include\((?:joinpath\(@__DIR__,\s*)?"([^"$]+)"\)', re.MULTILINE)
_IMPORT = re.compile(r"^\s*(?:from|import)\s+\.?([\w.]+)", re.MULTILINE)


def read_source(variant: Variant) -> Source | None:
    if (file := variant.function.file) is None:
        return None
    files, texts, digest = [file], [], hashlib.sha256()
    for path in files:  # it grows as neighbours are found
        try:
            data = path.read_bytes()
        except OSError:
            return None  # the worker says what is wrong
        digest.update(data)
        text = data[:TEXT_LIMIT].decode("utf-8-sig", errors="replace")
        texts.append(text if path == file else f"# ---- {path.name} ----\n{text}")
        for neighbour in _neighbours(path, text):
            if neighbour not in files and neighbour.is_file() and len(files) < FILE_LIMIT:
                files.append(neighbour)
    return Source(file.name, digest.hexdigest(), "\n".join(texts))


def _neighbours(path: Path, text: str) -> Iterator[Path]:
    if path.suffix == ".jl":
        names = _INCLUDE.findall(text)
    else:
        names = [f"{module.replace('.', '/').strip('/')}.py" for module in _IMPORT.findall(text)]
    return ((path.parent / name).resolve() for name in names)
