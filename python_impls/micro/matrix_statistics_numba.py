"""Statistics of small random matrices, by BLAS calls from a compiled loop into kept buffers."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit
def trace_of_power(gram: Array, square: Array, m: Array) -> Any:
    np.dot(m.T, m, gram)
    np.dot(gram, gram, square)
    np.dot(square, square, gram)
    return np.trace(gram)


@njit
def traces_of(blocks: Array) -> Array:
    trials, n, dtype = len(blocks), blocks.shape[2], blocks.dtype
    traces = np.empty((2, trials), dtype)
    p, p_work = np.empty((n, 4 * n), dtype), np.empty((2, 4 * n, 4 * n), dtype)
    q, q_work = np.empty((2 * n, 2 * n), dtype), np.empty((2, 2 * n, 2 * n), dtype)
    for trial in range(trials):
        for block in range(4):
            for i in range(n):
                for j in range(n):
                    value = blocks[trial, block, i, j]
                    p[i, block * n + j] = value
                    q[block // 2 * n + i, block % 2 * n + j] = value
        traces[0, trial] = trace_of_power(p_work[0], p_work[1], p)
        traces[1, trial] = trace_of_power(q_work[0], q_work[1], q)
    return traces


def forward(blocks: Array) -> tuple[Any, ...]:
    traces = traces_of(blocks)
    return tuple(traces.std(axis=1, ddof=1) / traces.mean(axis=1))
