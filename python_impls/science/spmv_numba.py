"""A sparse product as a compiled loop over compressed rows."""
# mypy: allow-untyped-decorators

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


def by_rows(matrix: Any, x: Array) -> tuple[Array, ...]:
    """The matrix by compressed rows, then `x` and an output to keep."""
    rows = matrix.tocsr()
    # An unsigned index spares the test for one that counts from the end.
    starts, columns = rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32)
    return starts, columns, rows.data, x, np.empty(rows.shape[0], x.dtype)


@njit(fastmath={"contract"})  # what Julia's muladd allows
def forward(starts: Array, columns: Array, entries: Array, x: Array, y: Array) -> Array:
    for row in range(len(y)):
        total = y.dtype.type(0)
        for k in range(starts[row], starts[row + 1]):
            total += entries[k] * x[columns[k]]
        y[row] = total
    return y
