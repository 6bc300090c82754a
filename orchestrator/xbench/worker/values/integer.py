"""Integers too big for an array's 64 bits."""

from __future__ import annotations

from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


def is_big(value: Any) -> bool:
    return isinstance(value, int) and not -(2**63) <= value < 2**63


class BigInteger(Kind):
    name = "integer"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        return {"kind": self.name, "hex": f"{value:x}"} if is_big(value) else None

    def read(self, description: Message, upload: Upload) -> Any:
        return int(description["hex"], 16)


KIND = BigInteger()
