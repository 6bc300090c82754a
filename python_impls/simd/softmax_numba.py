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


FORWARD = along_lines, across_lines
PULL = pull_along_lines, pull_across_lines


def by_lines(loops: Any, arrays: Any, axis: int, sign: int = 1, logarithm: bool = False) -> Any:
    """Calls whichever of the two loops suits the axis, and returns the first array."""
    out, (along, across) = arrays[0], loops
    n = out.shape[axis - 1]
    width = out.size if n == 1 else math.prod(out.shape[axis:])
    chosen, shape = (along, (-1, n)) if width == 1 else (across, (-1, n, width))
    chosen(*[array.reshape(shape) for array in arrays], out.dtype.type(sign), logarithm)
    return out


def softmax_forward(x: Array, axis: int, p: Array) -> Any:
    return by_lines(FORWARD, (p, x), axis)


def softmax_gradient(x: Array, axis: int, incoming: Array, p: Array, dx: Array) -> Pair:
    return softmax_forward(x, axis, p), by_lines(PULL, (dx, p, incoming), axis)


def softmin_forward(x: Array, axis: int, p: Array) -> Any:
    return by_lines(FORWARD, (p, x), axis, sign=-1)


def softmin_gradient(x: Array, axis: int, incoming: Array, p: Array, dx: Array) -> Pair:
    return softmin_forward(x, axis, p), by_lines(PULL, (dx, p, incoming), axis, sign=-1)


def log_softmax_forward(x: Array, axis: int, y: Array) -> Any:
    return by_lines(FORWARD, (y, x), axis, logarithm=True)


def log_softmax_gradient(x: Array, axis: int, incoming: Array, y: Array, dx: Array) -> Pair:
    return log_softmax_forward(x, axis, y), by_lines(PULL, (dx, y, incoming), axis, logarithm=True)


def softmax_activation_forward(x: Array, kind: str, p: Array) -> Any:
    return softmax_forward(x, 2 if kind == "channel" else x.ndim, p)


def softmax_activation_gradient(x: Array, kind: str, *rest: Array) -> Pair:
    return softmax_gradient(x, 2 if kind == "channel" else x.ndim, *rest)


def softmax_output_forward(x: Array, label: Array, p: Array) -> Any:
    return softmax_forward(x, 2, p)


def softmax_output_gradient(x: Array, label: Array, incoming: Array, p: Array, dx: Array) -> Pair:
    return softmax_forward(x, 2, p), loss_gradient(dx, p, label)
