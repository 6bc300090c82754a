"""Statistics of small random matrices, one trial at a time in NumPy."""

from typing import Any

import numpy as np
from numpy.linalg import matrix_power
from numpy.typing import NDArray


def variation(traces: NDArray[Any]) -> Any:
    return traces.std(ddof=1) / traces.mean()


def forward(blocks: NDArray[Any]) -> tuple[Any, Any]:
    in_a_row, in_a_square = np.empty((2, len(blocks)), blocks.dtype)
    for trial, (a, b, c, d) in enumerate(blocks):
        p = np.concatenate((a, b, c, d), axis=1)
        q = np.concatenate((np.concatenate((a, b), axis=1), np.concatenate((c, d), axis=1)))
        in_a_row[trial] = matrix_power(p.T @ p, 4).trace()
        in_a_square[trial] = matrix_power(q.T @ q, 4).trace()
    return variation(in_a_row), variation(in_a_square)
