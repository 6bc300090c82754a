"""Looks at a call from the inside, apart from any timing."""

from __future__ import annotations

import sys
import threading
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import values
from .channel import Message
from .job import Job

_BLAS_OPERATORS = ("mm", "bmm", "addmm", "baddbmm", "mv", "addmv", "dot", "vdot")


def laziness(result: Any, job: Job, changed: list[str]) -> str | None:
    """What is still to be computed in `result`, in words."""
    untouched = [
        leaf
        for index, (name, value) in enumerate(zip(job.names, job.inputs))
        if name not in changed and index != job.output
        for leaf in values.leaves(value)
    ]
    for leaf in values.leaves(tuple(result[:100]) if isinstance(result, list) else result):
        kind = type(leaf).__name__
        if isinstance(leaf, (Iterator, range)) or hasattr(leaf, "compute") or callable(leaf):
            return f"an unevaluated {kind}"
        if any(_shares_memory(leaf, given) for given in untouched):
            return "a view of its input"
    return None


def _shares_memory(result: Any, given: Any) -> bool:
    if isinstance(result, (np.ndarray, memoryview)) and isinstance(given, np.ndarray):
        return bool(np.may_share_memory(result, given))
    if hasattr(given, "untyped_storage") and given.numel():
        storage = given.untyped_storage()
        if isinstance(result, np.ndarray):
            address = result.ctypes.data
        elif (
            hasattr(result, "untyped_storage") and result.dim() and "strided" in str(result.layout)
        ):
            address = result.data_ptr()
        else:
            return False
        return bool(0 <= address - storage.data_ptr() < storage.nbytes())
    return False


def inspect_call(job: Job, uses_torch: bool) -> Message:
    """Memory and threads of one call."""
    arguments = job.fresh_arguments(1)[0] if job.pool else job.arguments
    alive = [threading.active_count()]

    def on_thread_start(*_: object) -> None:
        alive.append(threading.active_count())
        sys.setprofile(None)

    hits = _cache_hits(job.function)
    threading.setprofile(on_thread_start)
    try:
        report = _torch_memory(job, arguments) if uses_torch else _traced_memory(job, arguments)
    finally:
        threading.setprofile(None)
    started = max(alive) - alive[0]
    return {**report, "started_threads": started, "cache_hits": _cache_hits(job.function) - hits}


def _cache_hits(function: Any) -> int:
    return int(function.cache_info().hits) if hasattr(function, "cache_info") else 0


def _traced_memory(job: Job, arguments: tuple[Any, ...]) -> Message:
    tracemalloc.start()
    try:
        job.function(*arguments)
        return {"allocated_bytes": tracemalloc.get_traced_memory()[1], "allocated_kind": "peak"}
    finally:
        tracemalloc.stop()


def _torch_memory(job: Job, arguments: tuple[Any, ...]) -> Message:
    # tracemalloc does not see torch's allocator. The legacy profiler needs no start-up.
    profiler = sys.modules["torch"].autograd.profiler_legacy
    with profiler.profile(profile_memory=True) as profile:
        job.function(*arguments)
    events = profile.function_events
    names = {event.name.removeprefix("aten::") for event in events}
    return {
        "allocated_bytes": sum(max(0, event.self_cpu_memory_usage) for event in events),
        "allocated_kind": "total",
        "uses_blas": any(name in _BLAS_OPERATORS or "linalg_" in name for name in names),
    }
