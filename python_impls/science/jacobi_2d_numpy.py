"""Jacobi's iteration on slices."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


def average(to: Array, u: Array) -> None:
    to[1:-1, 1:-1] = 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def forward(a: Array, b: Array, steps: int) -> None:
    for _ in range(steps):
        average(b, a)
        average(a, b)
