"""Jacobi's iteration as compiled loops."""
# mypy: allow-untyped-decorators

from typing import Any

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit
def average(to: Array, u: Array) -> None:
    fifth = u.dtype.type(0.2)
    # Counting from 0 shows the compiler that no index is negative.
    for i in range(u.shape[0] - 2):
        for j in range(u.shape[1] - 2):
            to[i + 1, j + 1] = fifth * (
                u[i + 1, j + 1] + u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2]
            )


@njit
def forward(a: Array, b: Array, steps: int) -> None:
    for _ in range(steps):
        average(b, a)
        average(a, b)
