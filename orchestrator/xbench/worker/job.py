"""One function bound to its inputs, ready to be called."""

from __future__ import annotations

import importlib
import inspect
import time
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from . import values
from .channel import Message
from .devices import Host
from .loading import UsageError, find_function, location

POOL_BYTES = 64 * 1024  # fresh copies stay in cache, as inputs that are read again do
POOL_LIMIT = 256


class Job:
    def __init__(self, module: ModuleType, device: Host, request: Message) -> None:
        self.device = device
        self.names: list[str] = request["names"]
        self.wrt: list[int] = request.get("autograd", [])
        self.function = find_function(module, request["function"])
        self.prepare = find_function(module, request["prepare"]) if "prepare" in request else None
        self.output: int | None = request.get("output")
        self.passed = self._choose_arguments()
        self.transfer_ns = 0
        self.descriptions: list[Message] = request["inputs"]
        self.inputs = self._read(self.descriptions)
        self.arguments = self._arguments(self.inputs)
        self.pool: list[list[Any]] = []  # set once it is known to change its inputs
        self._pristine: list[Any] = []
        if request.get("torch_compile"):
            torch: Any = importlib.import_module("torch")
            torch.compiler.reset()  # or a sweep passes torch's limit, and silently runs eagerly
            self.function = torch.compile(self.function, dynamic=False)
        if self.wrt:
            self.function = _differentiated(self.function, self.wrt)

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

    def _read(self, descriptions: list[Message]) -> list[Any]:
        def upload(description: Message) -> Any:
            array = values.read_array(description)
            self.device.drain()
            start = time.perf_counter_ns()
            uploaded = self.device.upload(array)
            self.device.drain()
            self.transfer_ns += time.perf_counter_ns() - start
            return uploaded

        inputs = [values.read(description, upload) for description in descriptions]
        for index in self.wrt:
            for leaf in values.leaves(inputs[index]):
                leaf.requires_grad_()
        if self.wrt and not self.device.is_array(inputs[-1]):
            inputs[-1] = upload(descriptions[-1])  # a scalar incoming gradient
        return inputs

    def _arguments(self, inputs: list[Any]) -> tuple[Any, ...]:
        passed = tuple(inputs[index] for index in self.passed)
        if self.prepare is None:
            return passed
        prepared = self.prepare(*passed)
        return prepared if isinstance(prepared, tuple) else (prepared,)

    def replace_inputs(self, descriptions: list[Message]) -> None:
        """Write new values into the same arrays, where a cache by identity would miss them."""
        self.descriptions = descriptions
        fresh = self._read(descriptions)
        self.inputs = [self._refilled(old, new) for old, new in zip(self.inputs, fresh)]
        self.arguments = self._arguments(self.inputs)
        self._pristine = []

    def _refilled(self, old: Any, new: Any) -> Any:
        if isinstance(new, tuple):
            return tuple(map(self._refilled, old, new))
        if isinstance(new, dict):
            return {key: self._refilled(old.get(key), item) for key, item in new.items()}
        if not self.device.is_array(new):
            return new
        if not self.device.is_array(old) or old.shape != new.shape or old.dtype != new.dtype:
            return self.device.upload(self.device.download(new).copy(order="K"))
        self.device.overwrite(old, new)
        return old

    def changed_inputs(self) -> list[str]:
        return [
            name
            for index, name in enumerate(self.names)
            if index != self.output and not self._same(self.inputs[index], self.descriptions[index])
        ]

    def _same(self, value: Any, description: Message) -> bool:
        if description["kind"] == "sequence":
            items = list(value.values()) if isinstance(value, dict) else value
            expected = description["items"]
            return len(items) == len(expected) and all(map(self._same, items, expected))
        if not self.device.is_array(value):
            return True
        now, before = self.device.download(value), values.mapped(description)
        return bool(np.array_equal(now, before) or np.array_equal(now, before, equal_nan=True))

    def keep_inputs_fresh(self) -> None:
        if not self.pool:
            size = sum(getattr(leaf, "nbytes", 8) for leaf in values.leaves(tuple(self.inputs)))
            count = max(1, min(POOL_LIMIT, POOL_BYTES // max(size, 1)))
            self.pool = [self._read(self.descriptions) for _ in range(count)]

    def fresh_arguments(self, count: int) -> list[tuple[Any, ...]]:
        self._pristine = self._pristine or self._read(self.descriptions)
        for inputs in self.pool[:count]:
            inputs[:] = map(self._refilled, inputs, self._pristine)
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


def _differentiated(forward: Callable[..., Any], wrt: Sequence[int]) -> Callable[..., Any]:
    torch: Any = importlib.import_module("torch")
    grad = torch.autograd.grad

    def value_and_gradients(*arguments: Any) -> tuple[Any, ...]:
        result = forward(*arguments[:-1])
        return (result, *grad(result, [arguments[index] for index in wrt], arguments[-1]))

    return value_and_gradients
