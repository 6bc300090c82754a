"""NumPy arrays in main memory: what a variant gets unless it declares otherwise."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .framework import Framework


class NumPy(Framework):
    package = "numpy"

    @classmethod
    def is_array(cls, value: Any) -> bool:
        return isinstance(value, np.ndarray)

    @classmethod
    def download(cls, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def overwrite(self, target: Any, source: Any) -> Any:
        np.copyto(target, source)
        return target

    def shares_memory(self, result: Any, array: Any) -> bool:
        is_buffer = isinstance(result, (np.ndarray, memoryview))
        return is_buffer and bool(np.may_share_memory(result, array))


FRAMEWORK = NumPy
