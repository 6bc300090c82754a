"""Escape counts of the Mandelbrot set, on Python's complex numbers."""

from typing import Any

from numpy.typing import NDArray


def as_lists(reals: NDArray[Any], imaginaries: NDArray[Any], limit: int) -> tuple[Any, ...]:
    return reals.tolist(), imaginaries.tolist(), limit


def escape_count(c: complex, limit: int) -> int:
    z = c
    for count in range(limit):
        if z.real * z.real + z.imag * z.imag > 4:
            return count
        z = z * z + c
    return limit


def forward(reals: list[float], imaginaries: list[float], limit: int) -> list[list[int]]:
    return [[escape_count(complex(re, im), limit) for im in imaginaries] for re in reals]
