"""Ackley's loop in each form that a task needs. It hands out the running sum of squares.

The loops run over `x.tolist()`, since Python's floats are faster than NumPy's scalars.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from ackley_numpy import from_means
from numpy.typing import NDArray

Array = NDArray[Any]


def generate(x: Array) -> Generator[float, None, Any]:
    squares = cosines = 0.0
    for v in x.tolist():
        squares += v * v
        cosines += math.cos(math.tau * v)
        yield squares
    return from_means(squares / x.size, cosines / x.size)


def steps(emit: Callable[[float], object], x: Array) -> Any:
    squares = cosines = 0.0
    for v in x.tolist():
        squares += v * v
        cosines += math.cos(math.tau * v)
        emit(squares)
    return from_means(squares / x.size, cosines / x.size)


@dataclass
class State:
    """The loop's frame, written out so that it can be copied."""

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


class Ackley:
    def plain(self, x: Array) -> Any:
        squares = cosines = 0.0
        for v in x.tolist():
            squares += v * v
            cosines += math.cos(math.tau * v)
        return from_means(squares / x.size, cosines / x.size)

    def suspended(self, x: Array) -> tuple[State]:
        state = State(x)
        next(state)
        return (state,)
