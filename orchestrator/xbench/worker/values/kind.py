"""What a kind of value supplies, and the registry that hands each value to its kind."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..frameworks.framework import Framework
from .evaluation import evaluated, is_stored

Upload = Callable[[NDArray[Any]], Any]


class InputFile(io.BufferedWriter):
    """Where an input is written, which must keep its type. A result need only compare rightly."""

    def __init__(self, path: str) -> None:
        super().__init__(io.FileIO(path, "w"))


class Kind:
    """The defaults suit a small value that cannot be changed in place."""

    name: str  # what its descriptions give as their "kind"
    generality = 0  # a value that several kinds could write goes to the least general

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        """The description of `value`, or None if it is not of this kind."""
        raise NotImplementedError

    def read(self, description: Message, upload: Upload) -> Any:
        raise NotImplementedError

    def read_output(self, description: Message) -> Any:
        return read(description)

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        before = read(description)
        if type(value) is type(before) and _same(value, before):
            return True
        with tempfile.NamedTemporaryFile() as file:  # travelling may have changed its types
            try:
                written = write_into(value, file)  # type: ignore[arg-type]
            except TypeError:
                return False
            file.flush()
            return _same(read(written), before)

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        return pristine

    def size_bytes(self, description: Message) -> int:
        return 8


def _same(one: Any, other: Any) -> bool:
    """`==`, but through arrays, and with NaN the same as NaN."""
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        with suppress(TypeError, ValueError):
            return bool(np.array_equal(one, other, equal_nan=True))
        return False
    with suppress(ValueError, RuntimeError):  # from an array inside
        if one == other:
            return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, (list, tuple)) and isinstance(other, (list, tuple)):
        return len(one) == len(other) and all(map(_same, one, other))
    return all(isinstance(each, (float, np.floating)) and np.isnan(each) for each in (one, other))


_KINDS: dict[str, Kind] = {}


def register(kinds: Iterable[Kind]) -> None:
    _KINDS.update((kind.name, kind) for kind in sorted(kinds, key=lambda kind: kind.generality))


def write_into(value: Any, file: BinaryIO) -> Message:
    if description := _offer(value, file):
        return description
    if isinstance(file, InputFile) and not is_stored(value):
        raise TypeError(f"there is no counterpart of a {type(value).__name__}")
    description = _offer(value := evaluated(value), file)
    if description is None:
        raise TypeError(
            f"a {type(value).__name__} cannot be checked. "
            "Return numbers, arrays, text or collections of them, or pass --check none"
        )
    return description


def _offer(value: Any, file: BinaryIO) -> Message | None:
    for kind in _KINDS.values():
        if description := kind.write(value, file):
            return description
    return None


def read(description: Message, upload: Upload = lambda array: array) -> Any:
    """The described value, with each of its arrays passed through `upload`."""
    return _KINDS[description["kind"]].read(description, upload)


def read_output(description: Message) -> Any:
    """As `read`, for the parent: numbers stay arrays, which keeps their dtype, and are mapped."""
    return _KINDS[description["kind"]].read_output(description)


def equal(value: Any, description: Message, framework: Framework) -> bool:
    """Whether a live value is still what its description says."""
    return _KINDS[description["kind"]].equal(value, description, framework)


def restore(live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
    """A value equal to `pristine` that shares no memory with it: `live` itself, if it fits."""
    return _KINDS[description["kind"]].restore(live, pristine, description, framework)


def size_bytes(description: Message) -> int:
    """The memory that the described value takes."""
    return _KINDS[description["kind"]].size_bytes(description)
