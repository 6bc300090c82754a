"""The series of 1/k² as a compiled loop."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(fastmath={"reassoc", "contract"}, error_model="numpy")  # what Julia's @simd allows
def forward(lengths: NDArray[Any]) -> NDArray[Any]:
    sums = np.empty(len(lengths))
    for repeat in range(len(lengths)):
        total = 0.0
        for index in range(lengths[repeat]):
            # AVX2 converts 32-bit integers to floats, and not 64-bit ones.
            k = float(np.int32(index + 1))
            total += 1.0 / (k * k)
        sums[repeat] = total
    return sums
