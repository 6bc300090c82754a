"""Bytes, which Julia gets as a `Vector{UInt8}`."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np

from ..channel import Message
from .kind import Kind, Upload, read, size_bytes, write_into


class Bytes(Kind):
    name = "bytes"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, (bytes, bytearray)):
            return None
        return {"kind": self.name, "bytes": write_into(np.frombuffer(value, np.uint8), file)}

    def read(self, description: Message, upload: Upload) -> Any:
        return read(description["bytes"]).tobytes()

    def size_bytes(self, description: Message) -> int:
        return size_bytes(description["bytes"])


KIND = Bytes()
