"""Sets, in sorted order, so that equal ones are described alike."""

from __future__ import annotations

from collections.abc import Set as AbstractSet
from typing import Any, BinaryIO

from ..channel import Message
from .columns import as_keys, column_bytes, read_column, write_column
from .evaluation import in_order
from .kind import InputFile, Kind, Upload


class Members(Kind):
    name = "set"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        # As a result, a set is evaluated to a sorted list, and so may agree with one.
        if not (isinstance(value, AbstractSet) and isinstance(file, InputFile)):
            return None
        return {"kind": self.name, "column": write_column(in_order(value), file)}

    def read(self, description: Message, upload: Upload) -> Any:
        return set(as_keys(self.read_output(description)))

    def read_output(self, description: Message) -> Any:
        return read_column(description["column"], lambda array: array)

    def size_bytes(self, description: Message) -> int:
        return 3 * column_bytes(description["column"])  # a hash table is mostly empty


KIND = Members()
