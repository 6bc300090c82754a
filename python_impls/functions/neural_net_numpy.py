"""A small dense network in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def forward(w1: Array, w2: Array, w3: Array, x: Array) -> Any:
    hidden = np.logaddexp(0, w2 @ np.logaddexp(0, w1 @ x))
    return 1 / (1 + np.exp(-(w3 @ hidden)))
