"""Greenlets that hand out a function's result once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from greenlet import getcurrent, greenlet
from tasks_generator import (
    duplicate,
    matrix_test,
    matrix_test_suspended,
    neural_net,
    neural_net_suspended,
    plain,
    rosenbrock,
    rosenbrock_suspended,
)

__all__ = [
    "duplicate",
    "matrix_test",
    "matrix_test_suspended",
    "neural_net",
    "neural_net_suspended",
    "plain",
    "rosenbrock",
    "rosenbrock_suspended",
]

Function = Callable[..., Any]


def spawn(steps: Function, *inputs: Any) -> Any:
    """A greenlet that runs `steps(emit, *inputs)`, where `emit` switches back to the caller."""
    return greenlet(partial(steps, getcurrent().switch, *inputs))


def collect(task: Any) -> list[Any]:
    values = []
    value = task.switch()
    while not task.dead:
        values.append(value)
        value = task.switch()
    return values


def once(emit: Function, function: Function, *inputs: Any) -> None:
    emit(function(*inputs))


def build(function: Function, *inputs: Any) -> Any:
    return spawn(once, function, *inputs)


def drain(function: Function, *inputs: Any) -> list[Any]:
    return collect(build(function, *inputs))


def count_up(emit: Function) -> None:
    count = 0
    while True:
        count += 1
        emit(count)


def endless(*inputs: Any) -> tuple[Any]:
    return (spawn(count_up),)


def resume(task: Any) -> Any:
    return task.switch()
