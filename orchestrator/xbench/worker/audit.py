"""Looks at a call from the inside, apart from any timing."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from typing import Any

from . import values
from .channel import Message
from .job import Job


def laziness(result: Any, job: Job, changed: list[str]) -> str | None:
    """What is still to be computed in `result`, in words."""
    untouched = [
        leaf
        for index, (name, value) in enumerate(zip(job.names, job.inputs))
        if name not in changed and index != job.output
        for leaf in values.leaves(value)
        if job.framework.is_array(leaf)
    ]
    for leaf in values.leaves(tuple(result[:100]) if isinstance(result, list) else result):
        kind = type(leaf).__name__
        if isinstance(leaf, (Iterator, range)) or hasattr(leaf, "compute") or callable(leaf):
            return f"an unevaluated {kind}"
        if any(job.framework.shares_memory(leaf, given) for given in untouched):
            return "a view of its input"
    return None


def inspect_call(job: Job) -> Message:
    """Memory and threads of one call."""
    arguments = job.fresh_arguments(1)[0] if job.pool else job.arguments
    alive = [threading.active_count()]

    def on_thread_start(*_: object) -> None:
        alive.append(threading.active_count())
        sys.setprofile(None)

    hits = _cache_hits(job.function)
    threading.setprofile(on_thread_start)
    try:
        report = job.framework.call_memory(job.function, arguments)
    finally:
        threading.setprofile(None)
    started = max(alive) - alive[0]
    return {**report, "started_threads": started, "cache_hits": _cache_hits(job.function) - hits}


def _cache_hits(function: Any) -> int:
    return int(function.cache_info().hits) if hasattr(function, "cache_info") else 0
