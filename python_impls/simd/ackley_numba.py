"""Ackley's function as compiled loops."""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import cos2pi, formula, loop, sin2pi

Array = NDArray[Any]

BLOCK = 8192  # short enough to sum in float32 without losing accuracy


@loop
def means(x: Array) -> tuple[float, float]:
    all_squares = all_cosines = 0.0
    for start in range(0, x.size, BLOCK):
        block = x[start : start + BLOCK]
        squares = cosines = x.dtype.type(0)
        for i in range(block.size):
            squares += block[i] * block[i]
            cosines += cos2pi(block[i])
        all_squares += squares
        all_cosines += cosines
    return all_squares / x.size, all_cosines / x.size


@formula
def from_means(square: float, cosine: float) -> float:
    return -20 * math.exp(-0.2 * math.sqrt(square)) - math.exp(cosine) + 20 + math.e


@loop
def value(x: Array) -> Any:
    return from_means(*means(x))


@loop
def value_and_slopes(x: Array, incoming: float, dx: Array) -> Any:
    square, cosine = means(x)
    radius = math.sqrt(square)
    a = x.dtype.type(incoming * 4 * math.exp(-0.2 * radius) / (x.size * radius))
    b = x.dtype.type(incoming * 2 * math.pi * math.exp(cosine) / x.size)
    for i in range(x.size):
        dx[i] = a * x[i] + b * sin2pi(x[i])
    return from_means(square, cosine)


# numba returns a Python float whatever the precision, so these restore the dtype.
def forward(x: Array) -> Any:
    return x.dtype.type(value(x))


def with_output(x: Array, incoming: float) -> tuple[Array, float, Array]:
    return x, incoming, np.empty_like(x)


def gradient(x: Array, incoming: float, dx: Array) -> tuple[Any, Array]:
    return x.dtype.type(value_and_slopes(x, incoming, dx)), dx
