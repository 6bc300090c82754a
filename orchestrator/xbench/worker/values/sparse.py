"""Sparse matrices and vectors. They travel by compressed columns, and are never made dense."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..frameworks.framework import Framework
from .kind import Kind, Upload, read, read_output, size_bytes, write_into

_ARRAYS = ("starts", "rows", "data")


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse output as the parent sees it. Positions rise, and count down the columns."""

    shape: tuple[int, ...]
    positions: NDArray[Any]
    data: NDArray[Any]


class Sparse(Kind):
    name = "sparse"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        matrix = _as_scipy(value)
        if matrix is None:
            return None
        packed = by_columns(matrix)
        arrays = packed.indptr, packed.indices, packed.data
        return {
            "kind": self.name,
            "dimensions": list(map(int, matrix.shape)),
            "format": matrix.format,
            "class": "matrix" if _scipy().isspmatrix(matrix) else "array",
            "block": list(getattr(matrix, "blocksize", ())),
            **{name: write_into(array, file) for name, array in zip(_ARRAYS, arrays)},
        }

    def read(self, description: Message, upload: Upload) -> Any:
        starts, rows, data = (read(description[name]) for name in _ARRAYS)
        shape = tuple(description["dimensions"])
        build = getattr(_scipy(), f"csc_{description.get('class', 'array')}")
        matrix = build((data, rows, starts), shape=(*shape, 1)[:2])
        probe = upload(data[:0])
        if not isinstance(probe, np.ndarray):
            return _on_framework(matrix.tocsr(), shape, probe, upload)
        if len(shape) == 1:
            matrix = matrix.reshape(shape)
        layout = description.get("format", "csc")
        if layout == "bsr":
            return matrix.tobsr(blocksize=tuple(description["block"]))
        return matrix.tocsr().tocoo() if layout == "coo" else matrix.asformat(layout)

    def read_output(self, description: Message) -> Any:
        starts, rows, data = (read_output(description[name]) for name in _ARRAYS)
        shape = tuple(description["dimensions"])
        tops = np.arange(len(starts) - 1, dtype=np.int64) * shape[0]
        return Entries(shape, np.repeat(tops, np.diff(starts)) + rows, data)

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        matrix = _as_scipy(value)
        if matrix is None or list(matrix.shape) != description["dimensions"]:
            return False
        starts, rows, data = (read(description[name]) for name in _ARRAYS)
        now = by_columns(matrix).copy()
        before = _scipy().csc_array((data, rows, starts), shape=now.shape)
        for each in (now, before):
            each.eliminate_zeros()  # some formats cannot hold them
        return all(
            np.array_equal(getattr(now, name), getattr(before, name), equal_nan=True)
            for name in ("indptr", "indices", "data")
        )

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        if is_scipy(pristine):
            return pristine.copy()
        return self.read(description, framework.upload)

    def size_bytes(self, description: Message) -> int:
        return sum(size_bytes(description[name]) for name in _ARRAYS)


def _scipy() -> Any:
    return importlib.import_module("scipy.sparse")


def is_scipy(value: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(_scipy().issparse(value))


def by_columns(matrix: Any) -> Any:
    if len(matrix.shape) > 2:
        raise TypeError(f"a sparse array of {len(matrix.shape)} dimensions cannot be carried")
    flat = matrix if len(matrix.shape) == 2 else matrix.reshape((matrix.shape[0], 1))
    packed = flat.tocsc(copy=True)
    packed.sum_duplicates()
    return packed


def _as_scipy(value: Any) -> Any:
    """None for what is not sparse."""
    package = type(value).__module__
    if package == "torch" and "sparse" in str(getattr(value, "layout", "")):
        entries = value.detach().cpu().to_sparse_coo().coalesce()
        data, places = entries.values().numpy(), entries.indices().numpy()
    elif package.startswith("jax.experimental.sparse"):
        entries = value.to_bcoo() if hasattr(value, "to_bcoo") else value
        data, places = np.asarray(entries.data), np.asarray(entries.indices).T
    else:
        return value if is_scipy(value) else None
    inside = (value.shape > places.T).all(axis=1)  # JAX pads with entries past the end
    return _scipy().coo_array((data[inside], tuple(places[:, inside])), shape=tuple(value.shape))


def _on_framework(by_rows: Any, shape: tuple[int, ...], probe: Any, upload: Upload) -> Any:
    """In compressed rows, which is what the frameworks multiply fastest."""
    package = type(probe).__module__.partition(".")[0]
    starts, columns, data = map(upload, (by_rows.indptr, by_rows.indices, by_rows.data))
    if len(shape) == 2 and package == "torch":
        return sys.modules["torch"].sparse_csr_tensor(
            starts, columns, data, shape, check_invariants=False
        )
    if len(shape) == 2 and package.startswith("jax"):
        sparse = importlib.import_module("jax.experimental.sparse")
        return sparse.BCSR((data, columns, starts), shape=shape)
    raise TypeError(f"a sparse input of shape {shape} cannot be passed to {package}")


KIND = Sparse()
