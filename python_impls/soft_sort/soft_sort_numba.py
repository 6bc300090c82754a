"""Soft sorting with NumPy's sort, which beats numba's, and compiled pooling."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(error_model="numpy")
def pool(row: Array, strength: float, means: Array, edges: Array) -> int:
    """Replaces a sorted row by its result. Returns how many blocks `edges` then bounds."""
    n, blocks = len(row), 0
    for i in range(n):
        total = mean = row[i] + (n - i) / strength
        while blocks > 0 and means[blocks - 1] <= mean:
            blocks -= 1
            total += means[blocks] * (edges[blocks + 1] - edges[blocks])
            mean = total / (i + 1 - edges[blocks])
        means[blocks] = mean
        blocks += 1
        edges[blocks] = i + 1
    for block in range(blocks):
        for i in range(edges[block], edges[block + 1]):
            row[i] = means[block] - (n - i) / strength
    return blocks


@njit
def pool_rows(y: Array, strength: float) -> None:
    means, edges = np.empty(y.shape[1]), np.zeros(y.shape[1] + 1, np.int64)
    for row in y:
        pool(row, strength, means, edges)


@njit(error_model="numpy")
def pool_and_pull(x: Array, order: Array, strength: float, incoming: Array) -> tuple[Array, Array]:
    y, dx = np.empty_like(x), np.empty_like(x)
    means, edges = np.empty(x.shape[1]), np.zeros(x.shape[1] + 1, np.int64)
    for row in range(len(x)):
        for i, source in enumerate(order[row]):
            y[row, i] = x[row, source]
        for block in range(pool(y[row], strength, means, edges)):
            start, stop = edges[block], edges[block + 1]
            total = 0.0
            for i in range(start, stop):
                total += incoming[row, i]
            for i in range(start, stop):
                dx[row, order[row, i]] = total / (stop - start)
    return y, dx


def forward(x: Array, strength: float) -> Array:
    y = np.sort(x)
    pool_rows(y, strength)
    return y


def gradient(x: Array, strength: float, incoming: Array) -> Any:
    return pool_and_pull(x, np.argsort(x, kind="stable"), strength, incoming)


def plain_sort(x: Array, *rest: object) -> Array:
    return np.sort(x)
