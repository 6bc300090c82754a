"""Inputs and outputs on their way between processes.

A value is described by a small message; the elements of its arrays lie raw in a file.
Each file here that sets `KIND` carries one kind of value.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..channel import Message
from ..discovery import discover
from .dense import array_description
from .descriptions import fingerprint, numbers_in, relocated, shrunk, with_numbers
from .inputs import write_input
from .kind import equal, read, read_output, register, restore, size_bytes, write_into
from .sequence import leaves

__all__ = [
    "array_description",
    "equal",
    "fingerprint",
    "leaves",
    "numbers_in",
    "read",
    "read_output",
    "relocated",
    "restore",
    "shrunk",
    "size_bytes",
    "with_numbers",
    "write",
    "write_input",
]

register(discover(__name__, "KIND"))


def write(value: Any, path: str) -> Message:
    """Describe `value`, evaluating whatever in it is lazy."""
    with Path(path).open("wb") as file:
        return write_into(value, file)
