"""Ackley's function in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def from_means(square: Any, cosine: Any) -> Any:
    return -20 * np.exp(-0.2 * np.sqrt(square)) - np.exp(cosine) + 20 + np.e


def forward(x: Array) -> Any:
    return from_means(np.mean(x * x), np.mean(np.cos(2 * np.pi * x)))


def gradient(x: Array, incoming: float) -> tuple[Any, Array]:
    angle = 2 * np.pi * x
    square, cosine = np.mean(x * x), np.mean(np.cos(angle))
    radius = np.sqrt(square)
    a = incoming * 4 * np.exp(-0.2 * radius) / (x.size * radius)
    b = incoming * 2 * np.pi * np.exp(cosine) / x.size
    return from_means(square, cosine), a * x + b * np.sin(angle)
