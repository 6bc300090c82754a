"""Quicksort on a list, whose items Python reads faster than an array's."""

from typing import Any

from numpy.typing import NDArray


def as_list(x: NDArray[Any]) -> tuple[list[float]]:
    return (x.tolist(),)


def quicksort(x: list[float], low: int, high: int) -> None:
    while low < high:
        pivot, left, right = x[(low + high) // 2], low, high
        while left <= right:
            while x[left] < pivot:
                left += 1
            while x[right] > pivot:
                right -= 1
            if left <= right:
                x[left], x[right] = x[right], x[left]
                left += 1
                right -= 1
        if low < right:
            quicksort(x, low, right)
        low = left


def forward(x: list[float]) -> None:
    quicksort(x, 0, len(x) - 1)
