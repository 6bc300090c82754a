"""Rosenbrock's function as a compiled loop."""
# mypy: allow-untyped-decorators

from typing import Any

from numba import njit
from numpy.typing import NDArray

BLOCK = 8192  # short enough to sum in float32 without losing accuracy


@njit(fastmath={"reassoc", "contract"})  # what Julia's @simd allows
def loop(x: NDArray[Any]) -> float:
    one, hundred = x.dtype.type(1), x.dtype.type(100)
    total = 0.0
    for start in range(0, x.size - 1, BLOCK):
        block = x[start : start + BLOCK + 1]
        part = x.dtype.type(0)
        for i in range(block.size - 1):
            distance, valley = one - block[i], block[i + 1] - block[i] * block[i]
            part += distance * distance + hundred * valley * valley
        total += part
    return total


def forward(x: NDArray[Any]) -> Any:
    return x.dtype.type(loop(x))
