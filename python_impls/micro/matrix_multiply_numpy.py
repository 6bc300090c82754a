"""A matrix product into a kept output."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def with_output(a: Array, b: Array) -> tuple[Array, Array, Array]:
    return a, b, np.empty((len(a), b.shape[1]), a.dtype)


def forward(a: Array, b: Array, product: Array) -> Any:
    return np.matmul(a, b, out=product)
