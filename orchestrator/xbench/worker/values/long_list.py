"""Long lists and tuples that are not plain arrays of numbers. They travel as a column."""

from __future__ import annotations

import copy
from typing import Any, BinaryIO

from ..channel import Message
from ..frameworks.framework import Framework
from .columns import column_bytes, field_names, is_short, needs_column, read_column, write_column
from .kind import Kind, Upload


class List(Kind):
    name = "list"
    generality = 2

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, (list, tuple)) or field_names(value):
            return None
        if is_short(value) if isinstance(value, tuple) else not needs_column(value, file):
            return None
        column = write_column(list(value), file)
        return {"kind": self.name, "column": column, "tuple": isinstance(value, tuple)}

    def read(self, description: Message, upload: Upload) -> Any:
        items = read_column(description["column"], upload)
        return tuple(items) if description["tuple"] else items

    def read_output(self, description: Message) -> Any:
        return read_column(description["column"], lambda array: array)

    def restore(self, live: Any, pristine: Any, description: Message, framework: Framework) -> Any:
        return copy.deepcopy(pristine)

    def size_bytes(self, description: Message) -> int:
        return column_bytes(description["column"])


KIND = List()
