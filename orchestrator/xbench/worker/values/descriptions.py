"""Work on a value of any kind through its description, without building the value."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from .kind import read_output, write_into

Change = Callable[[Message], Message]


def fingerprint(node: Any) -> bytes:
    """Of the contents, wherever they lie."""
    if isinstance(node, list):
        return hashlib.sha256(b"".join(map(fingerprint, node))).digest()
    if not isinstance(node, dict):
        return hashlib.sha256(ascii(node).encode()).digest()
    if node.get("kind") == "object" and "plain" in node:  # equal objects may pickle differently
        return fingerprint([node["type"], node["plain"]])
    if node.get("kind") != "array":
        return fingerprint([list(item) for item in sorted(node.items())])
    array = read_output(node)
    digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.digest()


def relocated(node: Any, path: str) -> Any:
    """The description of a value whose file has moved to `path`."""
    if isinstance(node, list):
        return [relocated(item, path) for item in node]
    if not isinstance(node, dict):
        return node
    return {key: path if key == "path" else relocated(item, path) for key, item in node.items()}


def numbers_in(description: Message) -> tuple[NDArray[Any], ...]:
    """The arrays that are data, and not structure."""
    found: list[Message] = []

    def note(array: Message) -> Message:
        found.append(array)
        return array

    _changed(description, note)
    return tuple(map(read_output, found))


def with_numbers(description: Message, arrays: tuple[NDArray[Any], ...], path: str) -> Message:
    """The same value, with `arrays` for what `numbers_in` gave."""
    waiting = iter(arrays)
    with Path(path).open("wb") as file:
        return _changed(description, lambda old: {**old, **write_into(next(waiting), file)})  # type: ignore[no-any-return]


def shrunk(description: Message, factor: float, path: str) -> Message:
    """With its floats scaled. An object stays, since its pickle may hold some out of reach."""
    if _has_object(description):
        return description
    arrays = numbers_in(description)
    scaled = (np.asarray(a * factor, a.dtype) if a.dtype.kind in "fc" else a for a in arrays)
    return with_numbers(description, tuple(scaled), path)


def _has_object(description: Message) -> bool:
    return description["kind"] == "object" or any(map(_has_object, description.get("items", ())))


def _changed(node: Any, change: Change, bare: bool = True) -> Any:
    """Inside any kind but a sequence, whole numbers may be lengths or indices, so they stay."""
    if isinstance(node, list):
        return [_changed(item, change, bare) for item in node]
    if not isinstance(node, dict):
        return node
    if node.get("kind") == "array":
        return change(node) if bare or np.dtype(node["dtype"]).kind in "fc" else node
    bare = bare and node.get("kind") == "sequence"
    return {k: item if k == "keys" else _changed(item, change, bare) for k, item in node.items()}
