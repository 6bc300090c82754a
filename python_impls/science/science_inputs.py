"""Inputs of the scientific kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse


def twin_grids(rng: np.random.Generator, dtype: DTypeLike, n: int) -> tuple[NDArray[Any], ...]:
    """Equal, since each is read with its own boundary."""
    grid = rng.random((n, n)).astype(dtype)
    return grid, grid.copy()


def laplacian(dtype: DTypeLike, n: int) -> Any:
    line = sparse.eye_array(n, k=-1) - 2 * sparse.eye_array(n) + sparse.eye_array(n, k=1)
    return sparse.kronsum(line, line, format="csr").astype(dtype)
