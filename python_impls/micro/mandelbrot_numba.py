"""Escape counts of the Mandelbrot set, with all points stepped together in a compiled loop."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit
def forward(reals: Array, imaginaries: Array, limit: int) -> Array:
    rows, cols = len(reals), len(imaginaries)
    cx, cy = np.empty(rows * cols, reals.dtype), np.empty(rows * cols, reals.dtype)
    for row in range(rows):
        for col in range(cols):
            cx[row * cols + col], cy[row * cols + col] = reals[row], imaginaries[col]
    x, y, counts = cx.copy(), cy.copy(), np.zeros(rows * cols, np.int64)
    # A point that has escaped grows to infinity and then NaN, and so is never counted again.
    for _ in range(limit):
        for i in range(len(counts)):
            xx, yy, xy = x[i] * x[i], y[i] * y[i], x[i] * y[i]
            counts[i] += xx + yy <= 4
            x[i], y[i] = xx - yy + cx[i], xy + xy + cy[i]
    return counts.reshape(rows, cols)
