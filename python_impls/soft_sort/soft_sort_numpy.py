"""Soft sorting with NumPy's sort and SciPy's isotonic regression, which pools in float64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

Array = NDArray[Any]


def forward(x: Array, strength: float) -> Array:
    weights = np.arange(x.shape[1], 0, -1) / strength
    y = np.sort(x)  # equal values are interchangeable until there is a gradient to send back
    for row in y:
        row[:] = isotonic_regression(row + weights, increasing=False).x - weights
    return y


def gradient(x: Array, strength: float, incoming: Array) -> tuple[Array, Array]:
    weights = np.arange(x.shape[1], 0, -1) / strength
    y, dx = np.empty_like(x), np.empty_like(x)
    for row, order in enumerate(np.argsort(x, kind="stable")):
        fit = isotonic_regression(x[row, order] + weights, increasing=False)
        y[row] = fit.x - weights
        sizes = np.diff(fit.blocks)
        totals = np.add.reduceat(incoming[row], fit.blocks[:-1], dtype=np.float64)
        dx[row, order] = np.repeat(totals / sizes, sizes)
    return y, dx


def plain_sort(x: Array, *rest: object) -> Array:
    return np.sort(x)
