"""The small functions as generators."""

from collections.abc import Iterator
from typing import Any

import ackley_task
import matrix_test_numpy
import neural_net_numpy
import numpy as np
import rosenbrock_numpy
from numpy.typing import NDArray
from tasks import Once, duplicate

__all__ = ["duplicate"]


class OnceGenerator(Once):
    def build(self, *inputs: Any) -> Iterator[Any]:
        yield self.plain(*inputs)

    def drain(self, *inputs: Any) -> list[Any]:
        return list(self.build(*inputs))


class AckleyGenerator(ackley_task.Ackley):
    build = staticmethod(ackley_task.generate)

    def drain(self, x: NDArray[Any]) -> NDArray[Any]:
        return np.fromiter(self.build(x), x.dtype)


ackley = AckleyGenerator()
rosenbrock = OnceGenerator(rosenbrock_numpy.forward)
matrix_test = OnceGenerator(matrix_test_numpy.forward)
neural_net = OnceGenerator(neural_net_numpy.forward)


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
