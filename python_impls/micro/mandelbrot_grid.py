"""The grid of the Mandelbrot workload, made once so that every variant has the same bits."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def axes(dtype: DTypeLike, divisions: int) -> tuple[NDArray[Any], NDArray[Any]]:
    reals = np.arange(-2 * divisions, divisions // 2 + 1) / divisions
    imaginaries = np.arange(-divisions, divisions + 1) / divisions
    return reals.astype(dtype), imaginaries.astype(dtype)
