"""The weighted sum of log ratios as compiled loops."""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(error_model="numpy")  # no test for a zero divisor, as in Julia
def summed_logs(b: Array, c: Array) -> Array:
    logs = np.empty(len(b), b.dtype)
    for i in range(len(b)):
        total = b.dtype.type(0)
        for j in range(len(c)):
            total += math.log(b[i, j] / c[j])
        logs[i] = total
    return logs


@njit
def forward(a: Array, b: Array, c: Array) -> Any:
    return a * summed_logs(b, c)


@njit(error_model="numpy")
def gradient(a: Array, b: Array, c: Array, incoming: Array) -> tuple[Array, ...]:
    logs = summed_logs(b, c)
    weights = incoming * a
    db = np.empty_like(b)
    for i in range(len(b)):
        for j in range(len(c)):
            db[i, j] = weights[i] / b[i, j]
    return a * logs, incoming * logs, db, -weights.sum() / c
