"""The weighted sum of log ratios as compiled loops into kept outputs."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import log, loop

Array = NDArray[Any]


def with_outputs(a: Array, b: Array, c: Array, *incoming: Array) -> tuple[Array, ...]:
    return a, b, c, *incoming, *map(np.empty_like, (a, a, b, c) if incoming else (a,))


@loop
def summed_logs(b: Array, c: Array, i: int) -> Any:
    total = b.dtype.type(0)
    for j in range(c.size):
        total += log(b[i, j] / c[j])
    return total


@loop
def forward(a: Array, b: Array, c: Array, s: Array) -> Array:
    for i in range(a.size):
        s[i] = a[i] * summed_logs(b, c, i)
    return s


@loop
def gradient(
    a: Array, b: Array, c: Array, incoming: Array, s: Array, da: Array, db: Array, dc: Array
) -> tuple[Array, ...]:
    weights = a.dtype.type(0)
    for i in range(a.size):
        logs, weight = summed_logs(b, c, i), incoming[i] * a[i]
        s[i], da[i] = a[i] * logs, incoming[i] * logs
        weights += weight
        for j in range(c.size):
            db[i, j] = weight / b[i, j]
    for j in range(c.size):
        dc[j] = -weights / c[j]
    return s, da, db, dc
