"""Times one slice of calls."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any

from .channel import Message
from .counters import Counters
from .job import Job

# Written out for each argument count, because `f(*args)` costs half as much again as `f(a)`.
_LOOP = """
def loop(f, arguments, calls, synchronize):
    [{names}] = arguments
    start = clock()
    for {target} in calls:
        f({names})
    if synchronize:
        synchronize()
    return clock() - start
"""


@cache
def _loop(count: int, fresh: bool) -> Callable[..., int]:
    names = ", ".join(f"a{index}" for index in range(count))
    scope: dict[str, Any] = {"clock": time.perf_counter_ns}
    exec(_LOOP.format(names=names, target=f"[{names}]" if fresh else "_"), scope)
    return scope["loop"]  # type: ignore[no-any-return]


def _time_calls(job: Job, count: int, counters: Counters, flush: bool) -> tuple[int, int]:
    """Wall and collection time of `count` calls, with the device drained at both ends."""
    calls = job.fresh_arguments(count) if job.pool else repeat(None, count)
    loop = _loop(len(job.arguments), bool(job.pool))
    if flush:
        job.framework.flush_cache()
    job.framework.drain()
    job.framework.start_event()
    gc_before = counters.gc_ns
    wall_ns = loop(job.function, job.arguments, calls, job.framework.synchronize)
    return wall_ns, counters.gc_ns - gc_before


def time_slice(job: Job, counters: Counters, request: Message) -> Message:
    left: int = request["calls"]
    flush, singly = request.get("flush_l2", False), request.get("singly", False)
    chunk = 1 if singly or flush else len(job.pool) or left
    walls: list[int] = []
    gc_ns, event_ns = 0, 0.0
    before = counters.read()
    if request.get("refill"):
        _time_calls(job, 1, counters, flush)
    while left:
        count = min(chunk, left)
        wall, collecting = _time_calls(job, count, counters, flush)
        walls.append(wall)
        gc_ns += collecting
        event_ns += job.framework.event_ns()
        left -= count
    spent = {key: now - before[key] for key, now in counters.read().items()}
    return {
        **spent,
        "wall_ns": sum(walls),
        "gc_ns": gc_ns,
        "event_ns": event_ns,
        "singles_ns": walls if singly else [],
    }
