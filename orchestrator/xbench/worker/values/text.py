"""Strings. A long one lies in the file, and not in the message."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np

from ..channel import Message
from .kind import Kind, Upload, read, size_bytes, write_into

LONG_TEXT = 1000


class Text(Kind):
    name = "text"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, str):
            return None
        if len(value) <= LONG_TEXT:
            return {"kind": self.name, "text": value}
        encoded = np.frombuffer(value.encode(errors="surrogatepass"), np.uint8)
        return {"kind": self.name, "bytes": write_into(encoded, file)}

    def read(self, description: Message, upload: Upload) -> Any:
        if "text" in description:
            return description["text"]
        return read(description["bytes"]).tobytes().decode(errors="surrogateescape")

    def size_bytes(self, description: Message) -> int:
        return size_bytes(description["bytes"]) if "bytes" in description else 8


KIND = Text()
