"""The elementwise activations as compiled loops into kept outputs.

Each has a formula, and a slope given the input x and the result y.
"""
# mypy: allow-untyped-decorators

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import erf, exp, expm1, formula, log1p, loop, tanh

Array = NDArray[Any]

LAMBDA = 1.0507009873554805
ALPHA = 1.6732632423543772


def with_outputs(*inputs: Array) -> tuple[Array, ...]:
    return (*inputs, *map(np.empty_like, inputs))


def loops(f: Callable[..., Any], slope: Callable[..., Any]) -> tuple[Any, Any]:
    @loop
    def forward(x: Array, y: Array) -> Array:
        for i in range(x.size):
            y.flat[i] = f(x.flat[i])
        return y

    @loop
    def gradient(x: Array, incoming: Array, y: Array, dx: Array) -> tuple[Array, Array]:
        for i in range(x.size):
            v = x.flat[i]
            y.flat[i] = result = f(v)
            dx.flat[i] = incoming.flat[i] * slope(v, result)
        return y, dx

    return forward, gradient


@formula
def relu(x: Any) -> Any:
    return type(x)(0) if x <= 0 else x


@formula
def relu_slope(x: Any, y: Any) -> Any:
    return type(x)(1 if x > 0 else 0)


@formula
def leaky_relu(x: Any) -> Any:
    return x if x > 0 else type(x)(0.25) * x


@formula
def leaky_relu_slope(x: Any, y: Any) -> Any:
    return type(x)(1) if x > 0 else type(x)(0.25)


@formula
def elu(x: Any) -> Any:
    return x if x > 0 else type(x)(0.25) * expm1(x)


@formula
def elu_slope(x: Any, y: Any) -> Any:
    return type(x)(1) if x > 0 else y + type(x)(0.25)


@formula
def selu(x: Any) -> Any:
    return type(x)(LAMBDA) * x if x > 0 else type(x)(LAMBDA * ALPHA) * expm1(x)


@formula
def selu_slope(x: Any, y: Any) -> Any:
    return type(x)(LAMBDA) if x > 0 else y + type(x)(LAMBDA * ALPHA)


@formula
def normal_cdf(x: Any) -> Any:
    real = type(x)
    return real(0.5) * (real(1) + erf(real(math.sqrt(0.5)) * x))


@formula
def gelu(x: Any) -> Any:
    return x * normal_cdf(x)


@formula
def gelu_slope(x: Any, y: Any) -> Any:
    real = type(x)
    return normal_cdf(x) + x * real(1 / math.sqrt(2 * math.pi)) * exp(real(-0.5) * x * x)


@formula
def hard_sigmoid(x: Any) -> Any:
    real = type(x)
    y = real(0.2) * x + real(0.5)
    return real(0) if y < real(0) else real(1) if y > real(1) else y


@formula
def hard_sigmoid_slope(x: Any, y: Any) -> Any:
    real = type(x)
    return real(0.2) if abs(x) < real(2.5) else real(0)


@formula
def sigmoid(x: Any) -> Any:
    one, small = type(x)(1), exp(-abs(x))
    return (one if x > 0 else small) / (one + small)


@formula
def sigmoid_slope(x: Any, y: Any) -> Any:
    return y * (type(x)(1) - y)


@formula
def tanh_slope(x: Any, y: Any) -> Any:
    return type(x)(1) - y * y


@formula
def softrelu(x: Any) -> Any:
    return relu(x) + log1p(exp(-abs(x)))


@formula
def softrelu_slope(x: Any, y: Any) -> Any:
    return sigmoid(x)


@formula
def log_sigmoid(x: Any) -> Any:
    return -softrelu(-x)


@formula
def log_sigmoid_slope(x: Any, y: Any) -> Any:
    return sigmoid(-x)


@formula
def mish(x: Any) -> Any:
    return x * tanh(softrelu(x))


@formula
def mish_slope(x: Any, y: Any) -> Any:
    t = tanh(softrelu(x))
    return t + x * sigmoid(x) * (type(x)(1) - t * t)


@formula
def softsign(x: Any) -> Any:
    return x / (type(x)(1) + abs(x))


@formula
def softsign_slope(x: Any, y: Any) -> Any:
    divisor = type(x)(1) + abs(x)
    return type(x)(1) / (divisor * divisor)


relu_forward, relu_gradient = loops(relu, relu_slope)
leaky_relu_forward, leaky_relu_gradient = loops(leaky_relu, leaky_relu_slope)
elu_forward, elu_gradient = loops(elu, elu_slope)
selu_forward, selu_gradient = loops(selu, selu_slope)
gelu_forward, gelu_gradient = loops(gelu, gelu_slope)
hard_sigmoid_forward, hard_sigmoid_gradient = loops(hard_sigmoid, hard_sigmoid_slope)
sigmoid_forward, sigmoid_gradient = loops(sigmoid, sigmoid_slope)
tanh_forward, tanh_gradient = loops(tanh, tanh_slope)
softrelu_forward, softrelu_gradient = loops(softrelu, softrelu_slope)
log_sigmoid_forward, log_sigmoid_gradient = loops(log_sigmoid, log_sigmoid_slope)
mish_forward, mish_gradient = loops(mish, mish_slope)
softsign_forward, softsign_gradient = loops(softsign, softsign_slope)
