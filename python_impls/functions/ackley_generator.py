"""Ackley's loop as a generator of its running sum of squares."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from ackley_numpy import from_means
from numpy.typing import NDArray
from tasks_generator import duplicate, endless, resume

__all__ = ["build", "drain", "duplicate", "endless", "plain", "resume", "suspended"]

Array = NDArray[Any]


def plain(x: Array) -> Any:
    squares = cosines = 0.0
    for v in x.tolist():  # Python's floats are several times faster than NumPy's scalars
        squares += v * v
        cosines += math.cos(math.tau * v)
    return from_means(squares / x.size, cosines / x.size)


def build(x: Array) -> Generator[float, None, Any]:
    squares = cosines = 0.0
    for v in x.tolist():
        squares += v * v
        cosines += math.cos(math.tau * v)
        yield squares
    return from_means(squares / x.size, cosines / x.size)


def drain(x: Array) -> Array:
    return np.fromiter(build(x), x.dtype)


@dataclass
class State:
    """The generator's frame, written out so that it can be copied."""

    x: Array
    position: int = 0
    squares: float = 0.0
    cosines: float = 0.0

    def __next__(self) -> float:
        if self.position == self.x.size:
            raise StopIteration
        v = float(self.x[self.position])
        self.position += 1
        self.squares += v * v
        self.cosines += math.cos(math.tau * v)
        return self.squares


def suspended(x: Array) -> tuple[State]:
    state = State(x)
    next(state)
    return (state,)
