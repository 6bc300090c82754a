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
def lines(n: int, text: Array) -> Array:
    start = len(text)
    for i in range(n, 0, -1):  # backwards, since division gives the last digit first
        start = prepend_number(text, start, uint32(i + 1), NEWLINE)
        start = prepend_number(text, start, uint32(i), SPACE)
    return text[start:]


def forward(n: int) -> bytes:
    text = np.empty(2 * n * (len(str(n + 1)) + 1), np.uint8)
    with tempfile.TemporaryFile() as file:  # it has no name, so it ends with the process
        file.write(lines(n, text))
        file.seek(0)
        return file.read()
