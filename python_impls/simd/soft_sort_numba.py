"""Soft sorting into kept buffers. Long rows take NumPy's SIMD sort, which beats numba's."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from simd_math import bits_of, by_precision, formula

Array = NDArray[Any]

SHORT = 32  # up to here, n² comparisons cost less than a call into NumPy


def with_outputs(x: Array, strength: float, *incoming: Array) -> tuple[Any, ...]:
    outputs = map(np.empty_like, (x, *incoming))
    return x, strength, *incoming, *outputs, np.empty(x.shape, np.int64)


@formula
def key(v: Any) -> Any:
    """Floats as integers in the same order. Adding zero makes −0 and 0 equal."""
    bits = bits_of(v + type(v)(0))
    return bits ^ by_precision(v, 2**31 - 1, 2**63 - 1) if bits < 0 else bits


@njit
def rank_sort(order: Array, row: Array) -> None:
    """A key's place is the number of smaller keys, and of equal ones before it."""
    for i in range(row.size):
        own, place = key(row[i]), 0
        for j in range(row.size):
            place += (key(row[j]) < own) | ((key(row[j]) == own) & (j < i))
        order[place] = i


@njit
def pack(order: Array, x: Array) -> None:
    """A float32's key above its index, so that any sort of these is a stable one of x."""
    for row in range(x.shape[0]):
        for i in range(x.shape[1]):
            order[row, i] = (key(x[row, i]) << 32) | i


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
def pool_rows(x: Array, strength: float, y: Array, order: Array) -> Array:
    """Long rows are in `y` already, sorted."""
    means, edges = np.empty(x.shape[1]), np.zeros(x.shape[1] + 1, np.int64)
    for row in range(len(x)):
        if x.shape[1] <= SHORT:
            rank_sort(order[row], x[row])
            for i in range(x.shape[1]):
                y[row, i] = x[row, order[row, i]]
        pool(y[row], strength, means, edges)
    return y


@njit(error_model="numpy")
def pool_and_pull(
    x: Array, strength: float, incoming: Array, y: Array, dx: Array, order: Array
) -> None:
    """Long rows have their order already, in the low half of each entry."""
    means, edges = np.empty(x.shape[1]), np.zeros(x.shape[1] + 1, np.int64)
    for row in range(len(x)):
        if x.shape[1] <= SHORT:
            rank_sort(order[row], x[row])
        for i in range(x.shape[1]):
            y[row, i] = x[row, np.uint32(order[row, i])]
        for block in range(pool(y[row], strength, means, edges)):
            start, stop = edges[block], edges[block + 1]
            total = 0.0
            for i in range(start, stop):
                total += incoming[row, i]
            for i in range(start, stop):
                dx[row, np.uint32(order[row, i])] = total / (stop - start)


def forward(x: Array, strength: float, y: Array, order: Array) -> Any:
    if x.shape[1] > SHORT:
        y[...] = x
        y.sort()
    return pool_rows(x, strength, y, order)


def gradient(
    x: Array, strength: float, incoming: Array, y: Array, dx: Array, order: Array
) -> tuple[Array, Array]:
    if x.shape[1] > SHORT and x.itemsize == 4:
        pack(order, x)
        order.sort()
    elif x.shape[1] > SHORT:
        order = np.argsort(x, kind="stable")
    pool_and_pull(x, strength, incoming, y, dx, order)
    return y, dx


def plain_sort(x: Array, *rest: object) -> Array:
    return np.sort(x)
