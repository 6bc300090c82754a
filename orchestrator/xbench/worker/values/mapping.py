"""Mappings that are long, or have keys other than names. Keys and values travel as columns."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, BinaryIO

from ..channel import Message
from ..frameworks.framework import Framework
from .columns import as_keys, column_bytes, is_short, needs_column, read_column, write_column
from .kind import Kind, Upload, write_into


class KeysAndValues(Kind):
    name = "mapping"
    generality = 2

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, Mapping):
            return None
        items = list(value.values())
        if is_short(items) and all(isinstance(key, str) for key in value):
            return None  # a record, which is a sequence with names
        if needs_column(items, file):
            values = write_column(items, file)
        else:
            described = [write_into(item, file) for item in items]
            values = {"form": "each", "length": len(items), "items": described}
        return {"kind": self.name, "keys": write_column(list(value), file), "values": values}

    def read(self, description: Message, upload: Upload) -> Any:
        keys = as_keys(read_column(description["keys"], lambda array: array))
        return dict(zip(keys, read_column(description["values"], upload)))

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        return copy.deepcopy(pristine)

    def size_bytes(self, description: Message) -> int:
        return column_bytes(description["keys"]) + column_bytes(description["values"])


KIND = KeysAndValues()
