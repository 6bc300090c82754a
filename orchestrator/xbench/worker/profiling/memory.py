"""Where a call allocates, by the user's own line."""

from __future__ import annotations

import sys
import tracemalloc
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any

from ..channel import Message
from ..job import Job
from .compiled import describe_compiled
from .time import executions
from .tracer import Cell, Trace, Tracer

MOST_TRACED = 50_000  # instructions; the later executions of each are taken to be alike
LEAST_BYTES = 100  # fewer are the interpreter's own numbers and tuples, or the tracer's


class Meter(Tracer):
    """Charges each instruction the most that it held at once, beyond what was held before."""

    def __init__(self) -> None:
        super().__init__()
        self.held, self.left = 0, MOST_TRACED
        self.allocations: dict[Cell, int] = {}

    def charge(self, size: int) -> None:
        if size >= LEAST_BYTES and self.left:
            self.current.used += size
            self.allocations[self.current] = self.allocations.get(self.current, 0) + 1

    def reset(self) -> None:
        self.held = tracemalloc.get_traced_memory()[0]
        tracemalloc.reset_peak()

    def stepper(self, cells: dict[int, Cell]) -> Trace:
        def step(frame: FrameType, event: str, _: Any) -> Trace:
            if event == "opcode" and not (self.current.calls_own and not self.current.below):
                self.charge(tracemalloc.get_traced_memory()[1] - self.held)
            if event == "opcode":
                self.current = self.cell_at(frame)
                self.current.count += 1
                self.left -= 1
            elif event == "return":
                self.current = self.cell_under(frame.f_back)
            if not self.left:
                self.stop()
                tracemalloc.stop()
            self.reset()
            return step

        return step


def profile_memory(job: Job) -> Message:
    if describe_compiled(job) or job.framework.package in ("jax", "iree"):
        return {"stacks": []}  # their allocators keep no count by line
    meter, arguments = Meter(), job.next_arguments()
    with _counting_tensors(meter):
        tracemalloc.start()
        meter.start(None)
        try:
            job.function(*arguments)
        finally:
            meter.stop()
            tracemalloc.stop()
    job.framework.drain()
    counts = {id(cell.operation): count for cell, count in executions.items()}
    reached = {id(cell.operation) for cell in meter.seen}
    unseen = [cell for cell in executions if id(cell.operation) not in reached]
    if not meter.left and any(cell.facts.get("operands") for cell in unseen):
        return {"stacks": []}  # a long loop hid the rest of the call
    stacks = []
    for cell, allocations in meter.allocations.items():
        if cell.count and (cell.operation.callee or cell.used > 10 * LEAST_BYTES * allocations):
            scale = 1 if meter.left else max(1, counts.get(id(cell.operation), 0) / cell.count)
            stacks.append(
                {**cell.facts, "bytes": scale * cell.used, "allocations": scale * allocations}
            )
    return {"stacks": stacks, "counts_bytes": bool(meter.cells)}


def _counting_tensors(meter: Meter) -> AbstractContextManager[Any]:
    """tracemalloc does not see torch's allocator, so each new tensor that is returned counts."""
    torch: Any = sys.modules.get("torch")
    if torch is None or not hasattr(torch.Tensor, "untyped_storage"):
        return nullcontext()

    def storages(values: Any) -> dict[int, int]:
        dense = [v for v in values if isinstance(v, torch.Tensor) and v.layout == torch.strided]
        held = [each.untyped_storage() for each in dense]
        return {s.data_ptr(): s.nbytes() for s in held if s.resizable()}  # else it is NumPy's

    def counted(_: Any, function: Any, __: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        given = storages([*args, *(kwargs or {}).values()])
        made = storages(result if isinstance(result, tuple) else [result])
        meter.charge(sum(size for address, size in made.items() if address not in given))
        meter.reset()  # the counting itself allocates
        return result

    mode = type("Counting", (torch.overrides.TorchFunctionMode,), {"__torch_function__": counted})
    return mode()  # type: ignore[no-any-return]
