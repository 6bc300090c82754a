"""Quicksort as compiled loops."""
# mypy: allow-untyped-decorators

from typing import Any

from numba import njit, uint64
from numpy.typing import NDArray


@njit
def quicksort(x: NDArray[Any], low: int, high: int) -> None:
    # An unsigned index spares the test for one that counts from the end.
    while low < high:
        pivot, left, right = x[uint64((low + high) >> 1)], low, high
        while left <= right:
            while x[uint64(left)] < pivot:
                left += 1
            while x[uint64(right)] > pivot:
                right -= 1
            if left <= right:
                x[uint64(left)], x[uint64(right)] = x[uint64(right)], x[uint64(left)]
                left += 1
                right -= 1
        if low < right:
            quicksort(x, low, right)
        low = left


def forward(x: NDArray[Any]) -> None:
    quicksort(x, 0, len(x) - 1)
