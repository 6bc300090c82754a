"""Integers to hexadecimal text and back, by Python's own functions."""

from typing import Any

from numpy.typing import NDArray


def as_list(numbers: NDArray[Any]) -> tuple[list[int]]:
    return (numbers.tolist(),)


def forward(numbers: list[int]) -> list[int]:
    return [int(hex(number), 16) for number in numbers]
