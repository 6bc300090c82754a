"""What generators and greenlets share."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class State:
    """What a task holds when it hands out its result. Python cannot copy the task itself."""

    inputs: tuple[Any, ...]
    result: Any


@dataclass(frozen=True)
class Once:
    """A task that hands out a function's result once."""

    plain: Callable[..., Any]

    def suspended(self, *inputs: Any) -> tuple[State]:
        return (State(inputs, self.plain(*inputs)),)


def duplicate(state: object) -> object:
    return copy.deepcopy(state)  # Libtask's copy is deep too, inputs included
