"""The activations in torch, with MXNet's constants. `axis` counts from 1."""

import torch
from torch import Tensor
from torch.nn import functional


def relu(x: Tensor) -> Tensor:
    return functional.relu(x)


def leaky_relu(x: Tensor) -> Tensor:
    return functional.leaky_relu(x, 0.25)


def elu(x: Tensor) -> Tensor:
    return functional.elu(x, 0.25)


def selu(x: Tensor) -> Tensor:
    return functional.selu(x)


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x)


def hard_sigmoid(x: Tensor) -> Tensor:
    # torch's hardsigmoid has the slope 1/6. Clipping first keeps the corners at exactly ±2.5.
    return functional.hardtanh(x, -2.5, 2.5).mul_(0.2).add_(0.5)


def sigmoid(x: Tensor) -> Tensor:
    return torch.sigmoid(x)


def tanh(x: Tensor) -> Tensor:
    return torch.tanh(x)


def softrelu(x: Tensor) -> Tensor:
    return functional.softplus(x, threshold=40)  # the default of 20 is too coarse for float64


def log_sigmoid(x: Tensor) -> Tensor:
    return functional.logsigmoid(x)


def mish(x: Tensor) -> Tensor:
    return functional.mish(x)


def softsign(x: Tensor) -> Tensor:
    return x / (1 + x.abs())


def softmax(x: Tensor, axis: int) -> Tensor:
    return functional.softmax(x, axis - 1)


def log_softmax(x: Tensor, axis: int) -> Tensor:
    return functional.log_softmax(x, axis - 1)


def softmin(x: Tensor, axis: int) -> Tensor:
    return functional.softmin(x, axis - 1)


def softmax_activation(x: Tensor, kind: str) -> Tensor:
    return functional.softmax(x, 1 if kind == "channel" else -1)


def softmax_output(x: Tensor, label: Tensor) -> Tensor:
    return functional.softmax(x, 1)


def softmax_output_gradient(x: Tensor, label: Tensor, incoming: Tensor) -> tuple[Tensor, Tensor]:
    p = functional.softmax(x, 1)
    return p, (p - label).mul_(0.5 / len(x))
