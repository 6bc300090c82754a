"""Gravitational accelerations as compiled loops over all pairs."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(fastmath={"reassoc", "contract"}, error_model="numpy")  # what Julia's @simd allows
def forward(positions: Array, masses: Array, softening: float) -> Array:
    axes = np.ascontiguousarray(positions.T)  # each coordinate contiguous, as it is in Julia
    zero, floor = masses.dtype.type(0), masses.dtype.type(softening**2)
    accelerations = np.empty_like(positions)
    for i in range(len(masses)):
        x, y, z = axes[0, i], axes[1, i], axes[2, i]
        ax = ay = az = zero
        for j in range(len(masses)):
            dx, dy, dz = axes[0, j] - x, axes[1, j] - y, axes[2, j] - z
            squared = dx * dx + dy * dy + dz * dz + floor
            pull = masses[j] / (squared * np.sqrt(squared))
            pull = zero if i == j else pull
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        accelerations[i, 0], accelerations[i, 1], accelerations[i, 2] = ax, ay, az
    return accelerations
