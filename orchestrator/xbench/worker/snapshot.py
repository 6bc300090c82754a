"""Tells whether a call changed an object of any type, without keeping a copy of it."""

from __future__ import annotations

import array
import zlib
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from . import frameworks

_SCALARS = {type(None), bool, int, float, complex, str, bytes}
_BUFFERS = (bytearray, array.array, memoryview)


class Snapshot:
    """Checksums of the arrays in an object, and one of everything else in it."""

    def __init__(self, value: Any) -> None:
        self.arrays: list[Any] = []
        self.array_sums: list[int] = []
        self.rest = 0
        waiting = [value]
        seen: dict[int, Any] = {}  # it holds each object, so that no id is used again
        while waiting:
            item = waiting.pop()
            if type(item) in _SCALARS or isinstance(item, np.generic):
                self._note(item if item == item else "nan")
            elif id(item) not in seen:
                seen[id(item)] = item
                waiting += self._look_into(item)

    def same_as(self, other: Snapshot) -> bool:
        return (self.rest, self.array_sums) == (other.rest, other.array_sums)

    def _note(self, fact: object) -> None:
        self.rest = hash((self.rest, fact, fact == -1))  # -1 and -2 have one hash

    def _look_into(self, item: Any) -> list[Any]:
        for framework in frameworks.loaded():
            if framework.is_array(item):
                elements = framework.download(item)
                if elements.dtype.hasobject:
                    return list(elements.flat)
                self._note(elements.shape)
                self.arrays.append(item)
                self.array_sums.append(zlib.crc32(elements.ravel("K").view(np.uint8).data))
                return []
        if isinstance(item, _BUFFERS):
            self._note(zlib.crc32(bytes(item)))
            return []
        if isinstance(item, Iterator):
            self._note(id(self))  # there is no telling how far it has been read
            return []
        parts = _parts(item)
        self._note(len(parts))
        return parts


def _parts(item: Any) -> list[Any]:
    if isinstance(item, dict):
        return [*item, *item.values()]
    if isinstance(item, (list, tuple, set, frozenset, deque)):
        return list(item)
    if isinstance(item, FunctionType):
        return [cell.cell_contents for cell in item.__closure__ or ()]
    if isinstance(item, (type, ModuleType)) or hasattr(item, "py_func"):
        return []
    # These two fill in attributes of their own as they are read.
    if hasattr(item, "to_numpy"):
        return [item.to_numpy()]
    if hasattr(item, "toarray"):
        return [item.data]
    slots = [name for kind in type(item).__mro__ for name in getattr(kind, "__slots__", ())]
    return [*getattr(item, "__dict__", {}).values(), *(getattr(item, n, None) for n in slots)]
