"""Generators that hand out a function's result once."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import matrix_test_numpy
import neural_net_numpy
import rosenbrock_numpy

Function = Callable[..., Any]


# Each workload's `prepare` puts its function in front of the inputs.
def rosenbrock(*inputs: Any) -> tuple[Any, ...]:
    return rosenbrock_numpy.forward, *inputs


def matrix_test(*inputs: Any) -> tuple[Any, ...]:
    return matrix_test_numpy.forward, *inputs


def neural_net(*inputs: Any) -> tuple[Any, ...]:
    return neural_net_numpy.forward, *inputs


def plain(function: Function, *inputs: Any) -> Any:
    return function(*inputs)


def build(function: Function, *inputs: Any) -> Iterator[Any]:
    yield function(*inputs)


def drain(function: Function, *inputs: Any) -> list[Any]:
    return list(build(function, *inputs))


def count_up() -> Iterator[int]:
    """Never ends and does no work, so that resuming it costs one yield and one next."""
    count = 0
    while True:
        count += 1
        yield count


def endless(*inputs: Any) -> tuple[Iterator[int]]:
    return (count_up(),)


def resume(task: Iterator[int]) -> int:
    return next(task)


@dataclass
class State:
    """What such a generator holds at its yield. Python cannot copy the generator itself."""

    inputs: tuple[Any, ...]
    result: Any


def suspend(function: Function, *inputs: Any) -> tuple[State]:
    return (State(inputs, function(*inputs)),)


def rosenbrock_suspended(*inputs: Any) -> tuple[State]:
    return suspend(*rosenbrock(*inputs))


def matrix_test_suspended(*inputs: Any) -> tuple[State]:
    return suspend(*matrix_test(*inputs))


def neural_net_suspended(*inputs: Any) -> tuple[State]:
    return suspend(*neural_net(*inputs))


def duplicate(state: object) -> object:
    return copy.deepcopy(state)  # Libtask's copy is deep too, inputs included
