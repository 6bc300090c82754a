"""Dates and instants, alone or in an array: days, microseconds or nanoseconds since 1970 in UTC."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime, timezone
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from .kind import Kind, Upload, read_output, size_bytes, write_into


class Dates(Kind):
    name = "dates"

    def write(self, value: Any, file: BinaryIO) -> Message | None:
        if not isinstance(value, (date, np.datetime64, np.ndarray)):
            return None
        array = date_array([value]).reshape(()) if isinstance(value, date) else np.asarray(value)
        if array.dtype.kind != "M":
            return None
        given = np.datetime_data(array.dtype)[0]
        unit = "D" if given in ("Y", "M", "W", "D") else "ns" if given == "ns" else "us"
        ticks = array.astype(f"datetime64[{unit}]").view(np.int64)
        return {"kind": self.name, "unit": unit, "ticks": write_into(ticks, file)}

    def read(self, description: Message, upload: Upload) -> Any:
        array = _array(description)
        return array if array.ndim else array.item()

    def read_output(self, description: Message) -> Any:
        """As instants, since a day is the same answer as its midnight."""
        return _array(description).astype("datetime64[us]").tolist()

    def size_bytes(self, description: Message) -> int:
        return size_bytes(description["ticks"])


def _array(description: Message) -> NDArray[Any]:
    return np.array(read_output(description["ticks"])).view(f"datetime64[{description['unit']}]")


def date_array(items: Sequence[Any]) -> NDArray[Any]:
    """Of items that have one type."""
    if not isinstance(items[0], datetime):
        return np.array(items, "datetime64")
    naive = [
        item.astimezone(timezone.utc).replace(tzinfo=None) if item.tzinfo else item
        for item in items
    ]
    return np.array([item if item == item else None for item in naive], "datetime64[us]")


KIND = Dates()
