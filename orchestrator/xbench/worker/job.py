"""One function bound to its inputs, ready to be called."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from . import values
from .channel import Message
from .frameworks.framework import Framework
from .loading import UsageError, find_function, location

POOL_BYTES = 64 * 1024  # fresh copies stay in cache, as inputs that are read again do
POOL_LIMIT = 256


class Job:
    def __init__(self, module: ModuleType, framework: Framework, request: Message) -> None:
        self.framework = framework
        self.names: list[str] = request["names"]
        self.wrt: list[int] = request.get("autograd", [])
        self.function = find_function(module, request["function"])
        self.prepare = find_function(module, request["prepare"]) if "prepare" in request else None
        self.output: int | None = request.get("output")
        self.passed = self._choose_arguments()
        self.transfer_ns = 0
        self.descriptions: list[Message] = request["inputs"]
        self.inputs = self._read()
        self.arguments = self._arguments(self.inputs)
        self.pool: list[list[Any]] = []  # set once it is known to change its inputs
        self._pristine: list[Any] = []
        if request.get("torch_compile"):
            self.function = framework.compiled(self.function)
        if self.wrt:
            self.function = framework.differentiated(self.function, self.wrt)

    def _choose_arguments(self) -> list[int]:
        """The inputs to pass: all, or all but an output buffer that the function does not take."""
        everything = list(range(len(self.names)))
        first = self.prepare or self.function
        extra = 1 if self.wrt and not self.prepare else 0  # the incoming gradient is not passed on
        fewer = [index for index in everything if index != self.output]
        for chosen in (everything, fewer):
            if _accepts(first, len(chosen) - extra):
                self.output = self.output if chosen is everything else None
                return chosen
        raise UsageError(
            f"{location(first)}: it takes {inspect.signature(first)}, but there are "
            f"{len(self.names)} inputs ({', '.join(self.names)}). Give one input for each argument."
        )

    def _read(self) -> list[Any]:
        inputs = [values.read(description, self._upload) for description in self.descriptions]
        for index in self.wrt:
            for leaf in values.leaves(inputs[index]):
                self.framework.track_gradient(leaf)
        if self.wrt and not self.framework.is_array(inputs[-1]):  # a scalar incoming gradient
            inputs[-1] = self._upload(values.read_output(self.descriptions[-1]))
        return inputs

    def _upload(self, array: NDArray[Any]) -> Any:
        self.framework.drain()
        start = time.perf_counter_ns()
        uploaded = self.framework.upload(array)
        self.framework.drain()
        self.transfer_ns += time.perf_counter_ns() - start
        return uploaded

    def _arguments(self, inputs: list[Any]) -> tuple[Any, ...]:
        passed = tuple(inputs[index] for index in self.passed)
        if self.prepare is None:
            return passed
        prepared = self.prepare(*passed)
        return prepared if isinstance(prepared, tuple) else (prepared,)

    def replace_inputs(self, descriptions: list[Message]) -> None:
        """Write new values into the same arrays, where a cache by identity would miss them."""
        self.descriptions = descriptions
        self.inputs = self._restored(self.inputs, self._read())
        self.arguments = self._arguments(self.inputs)
        self._pristine = []

    def _restored(self, inputs: list[Any], pristine: list[Any]) -> list[Any]:
        return [
            values.restore(live, fresh, description, self.framework)
            for live, fresh, description in zip(inputs, pristine, self.descriptions)
        ]

    def changed_inputs(self) -> list[str]:
        return [
            name
            for index, name in enumerate(self.names)
            if index != self.output
            and not values.equal(self.inputs[index], self.descriptions[index], self.framework)
        ]

    def keep_inputs_fresh(self) -> None:
        if not self.pool:
            size = sum(map(values.size_bytes, self.descriptions))
            count = max(1, min(POOL_LIMIT, POOL_BYTES // max(size, 1)))
            self.pool = [self._read() for _ in range(count)]

    def fresh_arguments(self, count: int) -> list[tuple[Any, ...]]:
        self._pristine = self._pristine or self._read()
        for inputs in self.pool[:count]:
            inputs[:] = self._restored(inputs, self._pristine)
        return [self._arguments(inputs) for inputs in self.pool[:count]]


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return True  # built in C: only the call can tell
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True
