"""No value: `None`."""

from __future__ import annotations

from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


class Nothing(Kind):
    name = "nothing"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        return {"kind": self.name} if value is None else None

    def read(self, description: Message, upload: Upload) -> Any:
        return None


KIND = Nothing()
