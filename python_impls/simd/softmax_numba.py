"""The softmax family as compiled loops into kept outputs. `axis` counts from 1.

An array is seen as count × n × width, where n is the axis. A width of 1 makes each line along the
axis contiguous. Otherwise the inner loops run across the lines.
"""
# mypy: allow-untyped-decorators

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from simd_math import exp, formula, larger, log, loop

Array = NDArray[Any]
Pair = tuple[Array, Array]


def with_outputs(x: Array, setting: object, *incoming: Array) -> tuple[Any, ...]:
    return x, setting, *incoming, *map(np.empty_like, (x, *incoming))


@loop
def along_lines(y: Array, x: Array, sign: Any, logarithm: bool) -> None:
    real, (count, n) = x.dtype.type, x.shape
    for k in range(count):
        peak, total = real(-math.inf), real(0)
        for j in range(n):
            peak = larger(peak, sign * x[k, j])
        for j in range(n):
            y[k, j] = e = exp(sign * x[k, j] - peak)
            total += e
        last = log(total) if logarithm else real(1) / total
        for j in range(n):
            y[k, j] = finish(x[k, j], y[k, j], peak, last, logarithm)


@loop
def across_lines(y: Array, x: Array, sign: Any, logarithm: bool) -> None:
    real, (count, n, width) = x.dtype.type, x.shape
    peaks, totals = np.empty(width, x.dtype), np.empty(width, x.dtype)
    for k in range(count):
        for i in range(width):
            peaks[i], totals[i] = -math.inf, 0
        for j in range(n):
            for i in range(width):
                peaks[i] = larger(peaks[i], sign * x[k, j, i])
        for j in range(n):
            for i in range(width):
                y[k, j, i] = e = exp(sign * x[k, j, i] - peaks[i])
                totals[i] += e
        for i in range(width):
            totals[i] = log(totals[i]) if logarithm else real(1) / totals[i]
        for j in range(n):
            for i in range(width):
                y[k, j, i] = finish(x[k, j, i], y[k, j, i], peaks[i], totals[i], logarithm)


@formula
def finish(x: Any, exponential: Any, peak: Any, last: Any, logarithm: bool) -> Any:
    """`last` is the logarithm or the inverse of the line's total."""
    return (x - peak) - last if logarithm else exponential * last


@formula
def term(y: Any, incoming: Any, logarithm: bool) -> Any:
    return incoming if logarithm else incoming * y


@formula
def slope(y: Any, incoming: Any, total: Any, sign: Any, logarithm: bool) -> Any:
    return incoming - exp(y) * total if logarithm else sign * y * (incoming - total)


@loop
def pull_along_lines(dx: Array, y: Array, incoming: Array, sign: Any, logarithm: bool) -> None:
    count, n = y.shape
    for k in range(count):
        total = y.dtype.type(0)
        for j in range(n):
            total += term(y[k, j], incoming[k, j], logarithm)
        for j in range(n):
            dx[k, j] = slope(y[k, j], incoming[k, j], total, sign, logarithm)


@loop
def pull_across_lines(dx: Array, y: Array, incoming: Array, sign: Any, logarithm: bool) -> None:
    count, n, width = y.shape
    for k in range(count):
        totals = np.zeros(width, y.dtype)
        for j in range(n):
            for i in range(width):
                totals[i] += term(y[k, j, i], incoming[k, j, i], logarithm)
        for j in range(n):
            for i in range(width):
                dx[k, j, i] = slope(y[k, j, i], incoming[k, j, i], totals[i], sign, logarithm)


@loop
def loss_gradient(dx: Array, p: Array, label: Array) -> Any:
    scale = p.dtype.type(0.5 / len(p))
    for i in range(p.size):
        dx.flat[i] = scale * (p.flat[i] - label.flat[i])
    return dx


@formula
def layout(x: Array, axis: int) -> tuple[int, int]:
    """n and width."""
    n, width = x.shape[axis - 1], 1
    for later in range(axis, x.ndim):
        width *= x.shape[later]
    return n, x.size if n == 1 else width


@loop
def normalise(y: Array, x: Array, axis: int, sign: int, logarithm: bool) -> None:
    (n, width), factor = layout(x, axis), x.dtype.type(sign)
    if width == 1:
        along_lines(y.reshape(-1, n), x.reshape(-1, n), factor, logarithm)
    else:
        across_lines(y.reshape(-1, n, width), x.reshape(-1, n, width), factor, logarithm)


@loop
def pull(dx: Array, y: Array, g: Array, axis: int, sign: int, logarithm: bool) -> None:
    (n, width), factor = layout(y, axis), y.dtype.type(sign)
    if width == 1:
        pull_along_lines(dx.reshape(-1, n), y.reshape(-1, n), g.reshape(-1, n), factor, logarithm)
    else:
        shape = -1, n, width
        pull_across_lines(dx.reshape(shape), y.reshape(shape), g.reshape(shape), factor, logarithm)


def forms(sign: int, logarithm: bool) -> tuple[Any, Any]:
    def forward(x: Array, axis: int, y: Array) -> Array:
        normalise(y, x, axis, sign, logarithm)
        return y

    def gradient(x: Array, axis: int, incoming: Array, y: Array, dx: Array) -> Pair:
        normalise(y, x, axis, sign, logarithm)
        pull(dx, y, incoming, axis, sign, logarithm)
        return y, dx

    return forward, gradient


softmax_forward, softmax_gradient = forms(1, logarithm=False)
softmin_forward, softmin_gradient = forms(-1, logarithm=False)
log_softmax_forward, log_softmax_gradient = forms(1, logarithm=True)


def softmax_activation_forward(x: Array, kind: str, p: Array) -> Any:
    return softmax_forward(x, 2 if kind == "channel" else x.ndim, p)


def softmax_activation_gradient(x: Array, kind: str, *rest: Array) -> Any:
    return softmax_gradient(x, 2 if kind == "channel" else x.ndim, *rest)


def softmax_output_forward(x: Array, label: Array, p: Array) -> Any:
    return softmax_forward(x, 2, p)


def softmax_output_gradient(x: Array, label: Array, incoming: Array, p: Array, dx: Array) -> Pair:
    return softmax_forward(x, 2, p), loss_gradient(dx, p, label)
