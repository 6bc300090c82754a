"""The weighted sum of log ratios in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def forward(a: Array, b: Array, c: Array) -> Any:
    return a * np.log(b / c).sum(axis=1)


def gradient(a: Array, b: Array, c: Array, incoming: Array) -> tuple[Array, ...]:
    logs = np.log(b / c).sum(axis=1)
    weights = incoming * a
    return a * logs, incoming * logs, weights[:, None] / b, -weights.sum() / c
