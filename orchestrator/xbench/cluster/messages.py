"""What passes between the caller and a machine."""

import pickle
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from xbench.model.cases import Case


@dataclass(frozen=True)
class Job:
    """One batch, with the caller's paths."""

    cases: tuple[Case, ...]
    callers_root: Path
    callers_folder: Path


@dataclass(frozen=True)
class Record:
    """A comparison, packed, so that those who only pass it on spend little on it."""

    position: int  # of its case in the job
    complete: bool
    packed: bytes


@dataclass(frozen=True)
class End:
    """refused: the machine cannot measure, and says why. lost: the batch may be tried again."""

    how: Literal["done", "refused", "lost"]
    reason: str = ""


@dataclass
class News:
    """What happened since the caller last asked. A case has only its newest record here."""

    started: bool = False
    said: list[str] = field(default_factory=list)
    records: dict[int, Record] = field(default_factory=dict)
    end: End | None = None


Event = str | Record | End


def pack(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value, protocol=5), 1)


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))
