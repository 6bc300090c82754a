"""Ackley's loop as a greenlet that hands out its running sum of squares."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from ackley_generator import plain, suspended
from ackley_numpy import from_means
from numpy.typing import NDArray
from tasks_greenlet import collect, duplicate, endless, resume, spawn

__all__ = ["build", "drain", "duplicate", "endless", "plain", "resume", "suspended"]


def steps(emit: Callable[[float], object], x: NDArray[Any]) -> Any:
    squares = cosines = 0.0
    for v in x.tolist():
        squares += v * v
        cosines += math.cos(math.tau * v)
        emit(squares)
    return from_means(squares / x.size, cosines / x.size)


def build(x: NDArray[Any]) -> Any:
    return spawn(steps, x)


def drain(x: NDArray[Any]) -> NDArray[Any]:
    return np.array(collect(build(x)), x.dtype)
