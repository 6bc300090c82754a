"""Rosenbrock's function in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def forward(x: Array) -> Any:
    return np.sum((1 - x[:-1]) ** 2 + 100 * (x[1:] - x[:-1] ** 2) ** 2)


def with_buffer(x: Array) -> tuple[Array, Array]:
    return x, np.empty_like(x[1:])


def in_place(x: Array, buffer: Array) -> Any:
    np.subtract(1, x[:-1], out=buffer)
    distance = buffer @ buffer
    np.square(x[:-1], out=buffer)
    buffer -= x[1:]
    return distance + 100 * (buffer @ buffer)
