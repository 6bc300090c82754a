"""The small functions as greenlets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ackley_task
import matrix_test_numpy
import neural_net_numpy
import numpy as np
import rosenbrock_numpy
from greenlet import getcurrent, greenlet
from numpy.typing import NDArray
from tasks import Once, duplicate

__all__ = ["duplicate"]

Emit = Callable[[Any], object]


def spawn(steps: Callable[..., object], *inputs: Any) -> Any:
    """A greenlet that runs `steps(emit, *inputs)`, where `emit` switches back to the caller."""
    return greenlet(partial(steps, getcurrent().switch, *inputs))


def collect(task: Any) -> list[Any]:
    values = []
    value = task.switch()
    while not task.dead:
        values.append(value)
        value = task.switch()
    return values


class OnceGreenlet(Once):
    def steps(self, emit: Emit, *inputs: Any) -> None:
        emit(self.plain(*inputs))

    def build(self, *inputs: Any) -> Any:
        return spawn(self.steps, *inputs)

    def drain(self, *inputs: Any) -> list[Any]:
        return collect(self.build(*inputs))


class AckleyGreenlet(ackley_task.Ackley):
    def build(self, x: NDArray[Any]) -> Any:
        return spawn(ackley_task.steps, x)

    def drain(self, x: NDArray[Any]) -> NDArray[Any]:
        return np.array(collect(self.build(x)), x.dtype)


ackley = AckleyGreenlet()
rosenbrock = OnceGreenlet(rosenbrock_numpy.forward)
matrix_test = OnceGreenlet(matrix_test_numpy.forward)
neural_net = OnceGreenlet(neural_net_numpy.forward)


def count_up(emit: Emit) -> None:
    """Never ends and does no work, so that resuming it costs one switch each way."""
    count = 0
    while True:
        count += 1
        emit(count)


def endless(*inputs: Any) -> tuple[Any]:
    return (spawn(count_up),)


def resume(task: Any) -> Any:
    return task.switch()
