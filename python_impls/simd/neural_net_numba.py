"""A small dense network as compiled loops into kept buffers."""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import exp, log1p, loop

Array = NDArray[Any]


def with_layers(w1: Array, w2: Array, w3: Array, x: Array) -> tuple[Array, ...]:
    return w1, w2, w3, x, np.empty(len(w1), x.dtype), np.empty(len(w2), x.dtype)


@loop
def layer(y: Array, w: Array, x: Array) -> None:
    zero = x.dtype.type(0)
    for i in range(y.size):
        total = zero
        for j in range(x.size):
            total += w[i, j] * x[j]
        y[i] = total
    for i in range(y.size):
        v = y[i]
        y[i] = (v if v > 0 else zero) + log1p(exp(-abs(v)))


@loop
def network(w1: Array, w2: Array, w3: Array, x: Array, first: Array, second: Array) -> float:
    layer(first, w1, x)
    layer(second, w2, first)
    total = x.dtype.type(0)
    for i in range(w3.size):
        total += w3[i] * second[i]
    return 1 / (1 + math.exp(-total))


def forward(w1: Array, w2: Array, w3: Array, x: Array, first: Array, second: Array) -> Any:
    return x.dtype.type(network(w1, w2, w3, x, first, second))
