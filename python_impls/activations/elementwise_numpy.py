"""The elementwise activations in NumPy. np.where is slow on random signs, so none uses it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Pair = tuple[Array, Array]

LAMBDA = 1.0507009873554805
ALPHA = 1.6732632423543772


def relu_forward(x: Array) -> Any:
    return np.maximum(x, 0)


def relu_gradient(x: Array, incoming: Array) -> Pair:
    return relu_forward(x), incoming * (x > 0)


def leaky_relu_forward(x: Array) -> Any:
    return np.maximum(x, 0.25 * x)


def leaky_relu_gradient(x: Array, incoming: Array) -> Pair:
    return leaky_relu_forward(x), incoming * np.maximum(x > 0, 0.25, dtype=x.dtype)


def exponential_unit(x: Array, alpha: float) -> Any:
    return np.maximum(x, 0) + alpha * np.expm1(np.minimum(x, 0))


def exponential_unit_gradient(x: Array, alpha: float, incoming: Array) -> Pair:
    y = exponential_unit(x, alpha)
    return y, incoming * ((y + alpha) * (x <= 0) + (x > 0))


def elu_forward(x: Array) -> Any:
    return exponential_unit(x, 0.25)


def elu_gradient(x: Array, incoming: Array) -> Pair:
    return exponential_unit_gradient(x, 0.25, incoming)


def selu_forward(x: Array) -> Any:
    return LAMBDA * exponential_unit(x, ALPHA)


def selu_gradient(x: Array, incoming: Array) -> Pair:
    y, dx = exponential_unit_gradient(x, ALPHA, incoming)
    y *= LAMBDA
    dx *= LAMBDA
    return y, dx


def hard_sigmoid_forward(x: Array) -> Any:
    return np.clip(0.2 * x + 0.5, 0, 1)


def hard_sigmoid_gradient(x: Array, incoming: Array) -> Pair:
    return hard_sigmoid_forward(x), 0.2 * incoming * (np.abs(x) < 2.5)


@np.errstate(over="ignore")  # 1 / inf is the right answer
def sigmoid_forward(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def sigmoid_gradient(x: Array, incoming: Array) -> Pair:
    y = sigmoid_forward(x)
    return y, incoming * y * (1 - y)


def tanh_forward(x: Array) -> Any:
    return np.tanh(x)


def tanh_gradient(x: Array, incoming: Array) -> Pair:
    y = np.tanh(x)
    return y, incoming * (1 - y * y)


def softrelu_forward(x: Array) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))  # np.logaddexp has no SIMD loop


def softrelu_gradient(x: Array, incoming: Array) -> Pair:
    return softrelu_forward(x), incoming * sigmoid_forward(x)


def log_sigmoid_forward(x: Array) -> Any:
    return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))


def log_sigmoid_gradient(x: Array, incoming: Array) -> Pair:
    return log_sigmoid_forward(x), incoming * sigmoid_forward(-x)


def mish_forward(x: Array) -> Any:
    return x * np.tanh(softrelu_forward(x))


def mish_gradient(x: Array, incoming: Array) -> Pair:
    t = np.tanh(softrelu_forward(x))
    return x * t, incoming * (t + x * sigmoid_forward(x) * (1 - t * t))


def softsign_forward(x: Array) -> Any:
    return x / (1 + np.abs(x))


def softsign_gradient(x: Array, incoming: Array) -> Pair:
    divisor = 1 + np.abs(x)
    return x / divisor, incoming / (divisor * divisor)
