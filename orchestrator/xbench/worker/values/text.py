"""Strings. Bytes travel as text too, a character each."""

from __future__ import annotations

from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


class Text(Kind):
    name = "text"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        text = value.decode("latin1") if isinstance(value, bytes) else value
        return {"kind": self.name, "text": text} if isinstance(text, str) else None

    def read(self, description: Message, upload: Upload) -> Any:
        return description["text"]


KIND = Text()
