"""Work of known size: equal passes over an array, as in passes.jl."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

PASSES = 100
_BUFFERS: dict[int, Array] = {}


def in_place(x: Array, shift: float) -> float:
    if (buffer := _BUFFERS.get(x.size)) is None:
        buffer = _BUFFERS[x.size] = np.empty_like(x)
    np.add(x, shift, out=buffer)
    return float(np.cos(buffer, out=buffer).sum()) / x.size


def with_temporaries(x: Array, shift: float) -> float:
    return float(np.cos(x + shift).sum()) / x.size


def iterate_passes(one_pass: Callable[[Array, float], float], x: Array, count: int) -> float:
    result = 0.0
    for _ in range(count):
        result = one_pass(x, result / 100)
    return result


def steady(x: Array, extra: int) -> float:
    return iterate_passes(in_place, x, PASSES)


def slowed(x: Array, extra: int) -> float:
    return iterate_passes(in_place, x, PASSES + extra)


def allocating(x: Array, extra: int) -> float:
    return iterate_passes(with_temporaries, x, PASSES)


def empty_call() -> None:
    pass
