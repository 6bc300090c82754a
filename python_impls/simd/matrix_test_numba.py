"""log(a·b + a − b) as NumPy's matrix product and a compiled loop, into a kept output."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import log, loop

Array = NDArray[Any]


def with_output(x: Array, n: int) -> tuple[Array, int, Array]:
    return x, n, np.empty((n, n), x.dtype)


@loop
def finish(c: Array, a: Array, b: Array) -> None:
    for i in range(c.size):
        c.flat[i] = log(c.flat[i] + a.flat[i] - b.flat[i])


def forward(x: Array, n: int, ct: Array) -> Array:
    # Read row by row, x holds the transposes. Working on those keeps every pass contiguous.
    at, bt = x[: 2 * n * n].reshape(2, n, n)
    finish(np.matmul(bt, at, out=ct), at, bt)
    return ct.T
