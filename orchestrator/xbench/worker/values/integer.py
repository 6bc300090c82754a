"""Integers too big for an array's 64 bits, spelt in hexadecimal."""

from __future__ import annotations

from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


class BigInteger(Kind):
    name = "integer"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return {"kind": self.name, "text": f"{value:x}"}
        return None

    def read(self, description: Message, upload: Upload) -> Any:
        return int(description["text"], 16)


KIND = BigInteger()
