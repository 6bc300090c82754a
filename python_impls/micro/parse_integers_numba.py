"""Integers to hexadecimal text and back, in a buffer of bytes."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

Array = NDArray[Any]

DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


@njit
def write_hex(text: Array, number: int) -> int:
    """Writes the digits at the end of `text`, and returns where they start."""
    start = len(text)
    while True:
        start -= 1
        text[uint64(start)] = DIGITS[number & 15]  # unsigned, it cannot count from the end
        number >>= 4
        if number == 0:
            return start


@njit
def read_hex(text: Array, start: int) -> int:
    number = 0
    for i in range(start, len(text)):
        code = text[uint64(i)]
        number = number << 4 | ((code & 15) + 9 * (code >> 6))  # only letters have bit 6
    return number


@njit
def forward(numbers: Array) -> Array:
    text, parsed = np.empty(16, np.uint8), np.empty_like(numbers)
    for i in range(len(numbers)):
        parsed[i] = read_hex(text, write_hex(text, numbers[i]))
    return parsed
