"""A small dense network as compiled loops."""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(fastmath={"reassoc", "contract"})
def dot(a: Array, b: Array) -> Any:
    total = a.dtype.type(0)
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@njit
def layer(w: Array, x: Array) -> Array:
    y = np.empty(len(w), x.dtype)
    for i in range(len(w)):
        v = dot(w[i], x)
        y[i] = max(v, 0) + math.log1p(math.exp(-abs(v)))
    return y


@njit
def network(w1: Array, w2: Array, w3: Array, x: Array) -> float:
    return 1 / (1 + math.exp(-dot(w3, layer(w2, layer(w1, x)))))


def forward(w1: Array, w2: Array, w3: Array, x: Array) -> Any:
    return x.dtype.type(network(w1, w2, w3, x))
