"""The series of 1/k² as a Python loop."""

from collections.abc import Iterable


def series(n: int) -> float:
    total = 0.0
    for k in range(1, n + 1):
        total += 1.0 / (k * k)
    return total


def forward(lengths: Iterable[int]) -> list[float]:
    return [series(n) for n in lengths]
