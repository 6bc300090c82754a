"""Inputs and outputs on their way between processes.

A value is described by a small message; the elements of its arrays lie raw in a file.
"""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .channel import Message


def mapped(value: Message) -> NDArray[Any]:
    """The described array, read-only and paged in only as it is read."""
    shape = tuple(value["shape"])
    if np.prod(shape) < 4096:  # each mapping holds a file open, and an output may have thousands
        return read_array(value)
    flat = np.memmap(value["path"], value["dtype"], "r", value["offset"], (int(np.prod(shape)),))
    return np.asarray(flat).reshape(shape, order=value["order"])


def read_array(value: Message) -> NDArray[Any]:
    # Read rather than mapped, or the file's pages would count as the variant's peak memory.
    shape = tuple(value["shape"])
    flat = np.fromfile(value["path"], value["dtype"], int(np.prod(shape)), offset=value["offset"])
    array = flat.reshape(shape, order=value["order"])
    return np.asarray(array, order="F" if value.get("layout") == "F" else "C")


def read(value: Message, array: Callable[[Message], Any] = read_array) -> Any:
    kind = value["kind"]
    if kind == "array":
        return array(value) if value["shape"] else read_array(value).item()
    if kind == "sequence":
        return _collection(value, [read(item, array) for item in value["items"]])
    if kind == "integer":
        return int(value["hex"], 16)
    return value.get("text")


def read_output(value: Message) -> Any:
    """As `read`, for the parent: numbers stay arrays, which keeps their dtype, and are mapped."""
    if value["kind"] == "array":
        return mapped(value)
    if value["kind"] != "sequence":
        return read(value)
    return _collection(value, [read_output(item) for item in value["items"]])


def _collection(value: Message, items: list[Any]) -> Any:
    return dict(zip(value["names"], items)) if "names" in value else tuple(items)


def leaves(value: Any) -> Iterable[Any]:
    """Everything inside nested tuples and dicts."""
    if isinstance(value, (tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def write(value: Any, path: str) -> Message:
    """Describe `value`, evaluating whatever in it is lazy."""
    with Path(path).open("wb") as file:
        return _write(value, file)


def _write(value: Any, file: BinaryIO) -> Message:
    if value is None:
        return {"kind": "nothing"}
    if isinstance(value, (str, bytes)):
        return {"kind": "text", "text": value if isinstance(value, str) else value.decode("latin1")}
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return {"kind": "integer", "hex": f"{value:x}"}
    fields = _fields(value)
    if fields is not None:
        items = [_write(item, file) for item in fields.values()]
        return {"kind": "sequence", "names": [str(name) for name in fields], "items": items}
    value = _evaluated(value)
    array = _numeric(value)
    if array is not None:
        # Python's own floats have one width, so they say nothing of the precision used.
        sized = isinstance(value, (np.ndarray, np.generic))
        return {**_write_array(array, file), "sized": sized}
    if isinstance(value, np.ndarray):
        return _write(value.tolist(), file)
    if isinstance(value, (tuple, list)):
        return {"kind": "sequence", "items": [_write(item, file) for item in value]}
    raise TypeError(
        f"a {type(value).__name__} cannot be checked. "
        "Return numbers, arrays, text or collections of them, or pass --check none"
    )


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


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _evaluated(value: Any) -> Any:
    """`value` as a NumPy array, a number, a tuple or a list, if it can be one."""
    if isinstance(value, (np.ndarray, np.generic, int, float, complex, tuple, list)):
        return value
    if isinstance(value, numbers.Number):
        return float(value)  # type: ignore[arg-type]
    if hasattr(value, "detach"):
        tensor = value.detach().cpu().to_dense().resolve_conj().resolve_neg()
        return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "__array__"):
        return np.asarray(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Iterable):
        return list(value)
    return _evaluated(value()) if callable(value) else value


def _numeric(value: Any) -> NDArray[Any] | None:
    if isinstance(value, tuple):
        return None  # its items may differ in type
    if isinstance(value, list):
        plain = (int, float, complex, np.generic, np.ndarray, list, tuple)
        if not all(isinstance(item, plain) for item in value):
            return None
        if any(isinstance(item, int) and not -(2**63) <= item < 2**63 for item in value):
            return None  # NumPy would round them to floats
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array if array.dtype.kind in "biufc" else None
