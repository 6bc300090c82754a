"""Sequences and mappings of other values. They arrive as tuples and dicts."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np

from ..channel import Message
from ..frameworks.framework import Framework
from .kind import Kind, Upload, equal, read, read_output, restore, size_bytes, write_into


class Sequence(Kind):
    name = "sequence"
    generality = 2

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        fields = _fields(value)
        if fields is not None:
            items = [write_into(item, file) for item in fields.values()]
            return {"kind": self.name, "names": [str(name) for name in fields], "items": items}
        if isinstance(value, np.ndarray):  # not of numbers
            return write_into(value.tolist(), file)
        if isinstance(value, (tuple, list)):
            return {"kind": self.name, "items": [write_into(item, file) for item in value]}
        return None

    def read(self, description: Message, upload: Upload) -> Any:
        return _collection(description, [read(item, upload) for item in description["items"]])

    def read_output(self, description: Message) -> Any:
        return _collection(description, [read_output(item) for item in description["items"]])

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        items = list(value.values()) if isinstance(value, dict) else value
        return len(items) == len(description["items"]) and all(
            equal(item, expected, framework) for item, expected in zip(items, description["items"])
        )

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        items = _collection(description, description["items"])
        if isinstance(items, tuple):
            return tuple(
                restore(old, new, item, framework) for old, new, item in zip(live, pristine, items)
            )
        return {
            key: restore(live.get(key), pristine[key], item, framework)
            for key, item in items.items()
        }

    def size_bytes(self, description: Message) -> int:
        return sum(map(size_bytes, description["items"]))


def leaves(value: Any) -> Iterable[Any]:
    """Everything inside nested tuples and dicts."""
    if isinstance(value, (tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def _collection(description: Message, items: list[Any]) -> Any:
    return dict(zip(description["names"], items)) if "names" in description else tuple(items)


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


KIND = Sequence()
