"""Decimals, with every digit. Julia has none of its own, and reads one as a fraction."""

from __future__ import annotations

from decimal import Decimal
from typing import Any, BinaryIO

from ..channel import Message
from .kind import Kind, Upload


class DecimalNumber(Kind):
    name = "decimal"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        return {"kind": self.name, "text": f"{value:E}"} if isinstance(value, Decimal) else None

    def read(self, description: Message, upload: Upload) -> Any:
        return Decimal(description["text"])


KIND = DecimalNumber()
