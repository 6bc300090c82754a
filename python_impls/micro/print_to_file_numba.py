"""Lines of two integers, formatted by a compiled loop and written at once."""
# mypy: allow-untyped-decorators

import tempfile
from typing import Any

import numpy as np
from numba import njit, uint32, uint64
from numpy.typing import NDArray

Array = NDArray[Any]

ZERO, SPACE, NEWLINE = b"0 \n"


@njit
def prepend_number(text: Array, stop: int, number: Any, ending: int) -> int:
    """Writes `number` and then `ending` so that they stop before `stop`; returns their start."""
    start = stop - 1
    text[uint64(start)] = ending  # unsigned, an index cannot count from the end
    while True:
        start -= 1
        text[uint64(start)] = ZERO + number % uint32(10)
        number = uint32(number // uint32(10))
        if number == 0:
            return start


@njit
def fill(text: Array, n: int) -> None:
    start = len(text)
    for i in range(n, 0, -1):  # backwards, since division gives the last digit first
        start = prepend_number(text, start, uint32(i + 1), NEWLINE)
        start = prepend_number(text, start, uint32(i), SPACE)


def with_buffers(n: int) -> tuple[int, Array, Array]:
    size = sum(len(f"{i} {i + 1}\n") for i in range(1, n + 1))
    return n, np.zeros(size, np.uint8), np.zeros(size, np.uint8)


def forward(n: int, text: Array, read_back: Array) -> Array:
    fill(text, n)
    with tempfile.TemporaryFile() as file:  # it has no name, so it ends with the process
        file.write(text.data)
        file.seek(0)
        file.readinto(read_back.data)
    return read_back
