"""What a .npy or .npz file holds, read from its header alone."""

import math
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import IO

from xbench.errors import XbenchError, suggest

_DAMAGE = (ValueError, EOFError, TokenError, SyntaxError, RuntimeError)


@dataclass(frozen=True)
class SavedArray:
    shape: tuple[int, ...]
    dtype: str
    key: str | None = None
    entries: int | None = None  # set for a sparse matrix that scipy saved


def inspect_array(path: Path, key: str | None) -> SavedArray:
    try:
        stat = path.stat()
        return _inspect(path, key, stat.st_size, stat.st_mtime_ns)
    except OSError as error:
        raise XbenchError(f"cannot read {path}: {error.strerror or error}.") from None
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error):
        raise XbenchError(
            f"{path} is not a NumPy {path.suffix} file, or is damaged. "
            "Save it again with numpy.save or numpy.savez."
        ) from None


@lru_cache(maxsize=256)
def _inspect(path: Path, key: str | None, size: int, _modified: int) -> SavedArray:
    if path.suffix.lower() == ".npy":
        if key is not None:
            raise XbenchError(f"{path} holds one array. Leave out ':{key}'.")
        with path.open("rb") as stream:
            return SavedArray(*_header(stream, size, path))
    with zipfile.ZipFile(path) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if key is None and {"format", "shape", "data"} <= set(keys):
            return _sparse(archive, path)
        if key is None and len(keys) == 1:
            key = keys[0]
        if key not in keys:
            problem = f"has no array '{key}'" if key else f"needs a key, as in {path.name}:KEY"
            raise XbenchError(f"{path} {problem}. {suggest(key or '', keys)}")
        member = archive.getinfo(f"{key}.npy")
        with archive.open(member) as packed:
            return SavedArray(*_header(packed, member.file_size, path), key)


def _sparse(archive: zipfile.ZipFile, path: Path) -> SavedArray:
    from numpy.lib import format as npy

    with archive.open("data.npy") as packed:
        stored, dtype = _header(packed, archive.getinfo("data.npy").file_size, path)
    with archive.open("shape.npy") as packed:
        shape = tuple(map(int, npy.read_array(packed).ravel()))
    return SavedArray(shape, dtype, entries=math.prod(stored))


def _header(stream: IO[bytes], size: int, path: Path) -> tuple[tuple[int, ...], str]:
    from numpy.lib import format as npy

    major, _ = npy.read_magic(stream)
    read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(stream)
    if dtype.hasobject:
        raise XbenchError(
            f"{path} holds pickled objects, and loading those can run code. "
            "Save a numeric array instead: numpy.save(file, numpy.asarray(x, dtype=float))."
        )
    if dtype.kind not in "biufc":
        raise XbenchError(f"{path} holds {dtype}, not numbers. Save a numeric array instead.")
    if min(shape, default=0) < 0 or size - stream.tell() < math.prod(shape) * dtype.itemsize:
        raise XbenchError(f"{path} is shorter than its shape {shape} needs. Save it again.")
    return shape, dtype.name
