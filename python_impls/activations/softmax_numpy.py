"""The softmax family in NumPy. `axis` counts from 1, as in the workloads' maths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Pair = tuple[Array, Array]


def normalise(shifted: Array, axis: int) -> Array:
    """Overwrites `shifted`, whose peak along the axis is zero."""
    np.exp(shifted, out=shifted)
    shifted /= shifted.sum(axis - 1, keepdims=True)
    return shifted


def softmax_forward(x: Array, axis: int) -> Array:
    return normalise(x - x.max(axis - 1, keepdims=True), axis)


def softmax_gradient(x: Array, axis: int, incoming: Array) -> Pair:
    p = softmax_forward(x, axis)
    return p, p * (incoming - (incoming * p).sum(axis - 1, keepdims=True))


def softmin_forward(x: Array, axis: int) -> Array:
    return normalise(x.min(axis - 1, keepdims=True) - x, axis)


def softmin_gradient(x: Array, axis: int, incoming: Array) -> Pair:
    p = softmin_forward(x, axis)
    return p, p * ((incoming * p).sum(axis - 1, keepdims=True) - incoming)


def log_softmax_forward(x: Array, axis: int) -> Any:
    y = x - x.max(axis - 1, keepdims=True)
    y -= np.log(np.exp(y).sum(axis - 1, keepdims=True))
    return y


def log_softmax_gradient(x: Array, axis: int, incoming: Array) -> Pair:
    y = log_softmax_forward(x, axis)
    return y, incoming - np.exp(y) * incoming.sum(axis - 1, keepdims=True)


def softmax_activation_forward(x: Array, kind: str) -> Array:
    return softmax_forward(x, 2 if kind == "channel" else x.ndim)


def softmax_activation_gradient(x: Array, kind: str, incoming: Array) -> Pair:
    return softmax_gradient(x, 2 if kind == "channel" else x.ndim, incoming)


def softmax_output_forward(x: Array, label: Array) -> Array:
    return softmax_forward(x, 2)


def softmax_output_gradient(x: Array, label: Array, incoming: Array) -> Pair:
    p = softmax_forward(x, 2)
    return p, (p - label) * (0.5 / len(x))
