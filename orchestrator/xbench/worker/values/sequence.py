"""Short sequences and records, described item by item. They arrive as tuples and dicts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from ..channel import Message
from ..frameworks.framework import Framework
from .columns import FEW_ARRAYS, field_names
from .kind import InputFile, Kind, Upload, equal, read, read_output, restore, size_bytes, write_into


class Sequence(Kind):
    name = "sequence"
    generality = 3

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        fields = _fields(value)
        if fields is not None:
            items = [write_into(item, file) for item in fields.values()]
            named = {"names": [str(name) for name in fields], "record": fields is not value}
            return {"kind": self.name, **named, "items": items}
        if isinstance(value, np.ndarray):  # not of numbers
            if value.dtype.char in "gGm" and isinstance(file, InputFile):
                raise TypeError(f"there is no counterpart of an array of {value.dtype}")
            return write_into(value.tolist(), file)
        if isinstance(value, (tuple, list)):
            items = [write_into(item, file) for item in value]
            return {"kind": self.name, "items": items, "list": isinstance(value, list)}
        return None

    def read(self, description: Message, upload: Upload) -> Any:
        return _collection(description, [read(item, upload) for item in description["items"]])

    def read_output(self, description: Message) -> Any:
        return _collection(description, [read_output(item) for item in description["items"]])

    def equal(self, value: Any, description: Message, framework: Framework) -> bool:
        fields, names = _fields(value), description.get("names")
        if fields is not None and names is not None and fields.keys() == set(names):
            items: Any = [fields[name] for name in names]
        elif isinstance(value, (tuple, list)) and names is None:
            items = value
        else:
            return super().equal(value, description, framework)
        return len(items) == len(description["items"]) and all(
            equal(item, expected, framework) for item, expected in zip(items, description["items"])
        )

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        items = _collection(description, description["items"])
        if not isinstance(live, type(items)) or (
            isinstance(live, tuple) and len(live) != len(items)
        ):
            live = dict.fromkeys(items) if isinstance(items, dict) else (None,) * len(items)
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
    """What is inside nested tuples and dicts. Of a very long one, only the start."""
    if isinstance(value, (tuple, dict)):
        for item in islice(value.values() if isinstance(value, dict) else value, FEW_ARRAYS):
            yield from leaves(item)
    else:
        yield value


def _collection(description: Message, items: list[Any]) -> Any:
    return dict(zip(description["names"], items)) if "names" in description else tuple(items)


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    names = field_names(value)
    return None if names is None else {name: getattr(value, name) for name in names}


KIND = Sequence()
