"""Ackley's function as compiled loops, which sum in float64 as the Julia loops do."""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit
def from_sums(x: Array, squares: float, cosines: float) -> Any:
    radius = math.sqrt(squares / x.size)
    return x.dtype.type(-20 * math.exp(-0.2 * radius) - math.exp(cosines / x.size) + 20 + math.e)


@njit
def loop(x: Array) -> Any:
    tau = x.dtype.type(2 * math.pi)
    squares = cosines = 0.0
    for v in x:
        squares += v * v
        cosines += math.cos(tau * v)
    return from_sums(x, squares, cosines)


@njit
def loop_gradient(x: Array, incoming: float) -> tuple[Any, Array]:
    tau = x.dtype.type(2 * math.pi)
    squares = cosines = 0.0
    dx = np.empty_like(x)
    for i, v in enumerate(x):
        squares += v * v
        cosines += math.cos(tau * v)
        dx[i] = math.sin(tau * v)
    radius = math.sqrt(squares / x.size)
    a = incoming * 4 * math.exp(-0.2 * radius) / (x.size * radius)
    b = incoming * 2 * math.pi * math.exp(cosines / x.size) / x.size
    for i, v in enumerate(x):
        dx[i] = a * v + b * dx[i]
    return from_sums(x, squares, cosines), dx


# numba returns a Python float whatever the precision, so these restore the dtype.
def forward(x: Array) -> Any:
    return x.dtype.type(loop(x))


def gradient(x: Array, incoming: float) -> tuple[Any, Array]:
    result, dx = loop_gradient(x, incoming)
    return x.dtype.type(result), dx
