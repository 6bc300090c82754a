"""Dense arrays, and numbers, which travel as arrays with no axes."""

from __future__ import annotations

import math
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..frameworks.framework import Framework
from .kind import InputFile, Kind, Upload

_NUMBERS = (int, float, complex, np.number, np.bool_, np.ndarray)
LARGE_INTEGER = 2**31  # among floats, an error in one so large could pass for rounding


class Dense(Kind):
    name = "array"
    generality = 1

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        array = numeric(value, isinstance(file, InputFile))
        if array is None:
            return None
        # Python's own floats have one width, so they say nothing of the precision used.
        return {**_write_array(array, file), "sized": isinstance(value, (np.ndarray, np.generic))}

    def read(self, description: Message, upload: Upload) -> Any:
        array = _read_array(description)
        return upload(array) if description["shape"] else array.item()

    def read_output(self, description: Message) -> Any:
        return _mapped(description)

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        now = framework.download(value) if framework.is_array(value) else numeric(value)
        if now is None or now.dtype.kind not in "biufc" or isinstance(value, (int, float)):
            return super().equal(value, description, framework)
        before = _mapped(description)
        return bool(np.array_equal(now, before) or np.array_equal(now, before, equal_nan=True))

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        if not framework.is_array(pristine):
            return pristine
        if framework.is_array(live) and (live.shape, live.dtype) == (
            pristine.shape,
            pristine.dtype,
        ):
            return framework.overwrite(live, pristine)
        return framework.upload(framework.download(pristine).copy(order="K"))

    def size_bytes(self, description: Message) -> int:
        shape = description["shape"]
        return int(math.prod(shape) * np.dtype(description["dtype"]).itemsize) if shape else 8


def _mapped(description: Message) -> NDArray[Any]:
    """The described array, read-only and paged in only as it is read."""
    shape = tuple(description["shape"])
    if np.prod(shape) < 4096:  # each mapping holds a file open, and an output may have thousands
        return _read_array(description)
    flat = np.memmap(
        description["path"],
        description["dtype"],
        "r",
        description["offset"],
        (int(np.prod(shape)),),
    )
    return np.asarray(flat).reshape(shape, order=description["order"])


def _read_array(description: Message) -> NDArray[Any]:
    # Read rather than mapped, or the file's pages would count as the variant's peak memory.
    shape = tuple(description["shape"])
    flat = np.fromfile(
        description["path"], description["dtype"], int(np.prod(shape)), offset=description["offset"]
    )
    array = flat.reshape(shape, order=description["order"])
    return np.asarray(array, order="F" if description.get("layout") == "F" else "C")


def _write_array(array: NDArray[Any], file: BinaryIO) -> Message:
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    by_columns = array.flags.f_contiguous and not array.flags.c_contiguous
    offset = file.tell()
    np.ascontiguousarray(array.T if by_columns else array).tofile(file)
    order = "F" if by_columns else "C"
    return array_description(file.name, offset, array.dtype, array.shape, order)


def array_description(
    path: str, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...], order: str
) -> Message:
    where = {"kind": "array", "path": path, "offset": offset}
    return {**where, "dtype": dtype.name, "shape": list(shape), "order": order}


def numeric(value: Any, as_input: bool = False) -> NDArray[Any] | None:
    """`value` as an array of numbers, if that loses nothing. A tuple's items may differ in type."""
    is_long = isinstance(value, (np.ndarray, np.generic)) and value.dtype.char in "gG"
    if as_input and (is_long or (hasattr(value, "mask") and isinstance(value, np.ndarray))):
        return None
    nested = (list,) if as_input else (list, tuple)
    innermost = _innermost(value, nested) if isinstance(value, list) else [value]
    types = set(map(type, innermost))
    if not all(issubclass(kind, (*_NUMBERS, list, tuple)) for kind in types):
        return None
    holds_others = isinstance(value, list) and any(
        issubclass(k, (tuple, np.ndarray)) for k in types
    )
    if isinstance(value, tuple) or (as_input and holds_others):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    whole = tuple(kind for kind in types if issubclass(kind, (int, np.integer)))
    if array.dtype.kind in "fc" and whole:
        integers = (int(item) for item in innermost if isinstance(item, whole))
        if max(map(abs, integers)) >= LARGE_INTEGER:
            return None
    return array if array.dtype.kind in "biufc" else None


def _innermost(items: list[Any], nested: tuple[type, ...]) -> list[Any]:
    while items and all(issubclass(kind, nested) for kind in set(map(type, items))):
        items = list(chain.from_iterable(items))
    return items


KIND = Dense()
