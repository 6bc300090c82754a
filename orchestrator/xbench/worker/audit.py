"""Looks at a call from the inside, apart from any timing."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from itertools import islice
from typing import Any

import numpy as np

from . import frameworks, values
from .changes import Change
from .channel import Message
from .job import Job
from .values.evaluation import evaluated

MOST_PARTS = 100  # of a result, that are looked at

# Results from these packages hold their values, however long they take to convert.
_CONCRETE = {"builtins", "collections", "array", "numpy", "scipy", "pandas", "polars", "pyarrow"}
_COLD_NS, _WARM_NS = 20_000, 1_000  # by how much evaluating may vary with nothing to do
_BEYOND_NOISE_NS = 10e6
_LONG_CALL_NS = 1e9  # beside which less than that cannot matter
_FRESH_RESULTS = 2


def laziness(result: Any, job: Job, changes: list[Change]) -> Message:
    """What may be still to compute in `result`, in words, and how long that takes if it can be
    timed. The parent sets that against the call's own time."""
    changed = {change.index for change in changes}
    untouched = [
        leaf
        for index, value in enumerate(job.inputs)
        if index not in changed
        for leaf in values.leaves(value)
        if job.framework.is_array(leaf)
    ]
    found: Message = {}
    items = tuple(result[:MOST_PARTS]) if isinstance(result, list) else result
    for leaf in islice(values.leaves(items), MOST_PARTS):
        if isinstance(leaf, (Mapping, Set)) and type(leaf).__module__ == "juliacall":
            continue  # it holds its values, though all that juliacall wraps can be called
        words = f"an unevaluated {type(leaf).__name__}"
        if isinstance(leaf, (Iterator, range)) or hasattr(leaf, "compute") or callable(leaf):
            return {"lazy": words}
        cost_ns = 0
        if _is_wrapper(leaf):
            leaf, cost_ns = _evaluate(leaf)
        if any(job.framework.shares_memory(leaf, given) for given in untouched):
            words = "a view of its input"
            cost_ns += _best_ns(_copy, leaf)
        if cost_ns > 0:
            found = {"lazy": words, "deferred_ns": found.get("deferred_ns", 0) + cost_ns}
    return found


def confirmed(found: Message, job: Job, changes: list[Change], call_ns: float) -> Message:
    """A result can be evaluated for the first time only once, so chance and one-off costs are in
    that time. Where it is short enough to be all theirs, fresh results are timed too."""
    for _ in range(_FRESH_RESULTS if call_ns < _LONG_CALL_NS else 0):
        if 0 < found.get("deferred_ns", 0) < _BEYOND_NOISE_NS:
            again = laziness(job.function(*job.next_arguments()), job, changes)
            found = min(found, again, key=lambda each: each.get("deferred_ns", 0))
    return found


def _is_wrapper(value: Any) -> bool:
    if type(value).__module__.partition(".")[0] in _CONCRETE or isinstance(value, (list, str)):
        return False
    is_array = any(framework.is_array(value) for framework in frameworks.loaded())
    return not is_array and (hasattr(value, "__array__") or isinstance(value, Iterable))


def _evaluate(wrapper: Any) -> tuple[Any, int]:
    """It may keep what it works out, so the first time counts as well as the best."""
    value, first_ns = _cpu_ns(evaluated, wrapper)
    best_ns, idle_ns = _best_ns(evaluated, wrapper), _best_ns(evaluated, _Ready())
    return value, max(first_ns - idle_ns - _COLD_NS, best_ns - idle_ns - _WARM_NS, 0)


class _Ready:
    """A wrapper with nothing to do, whose time is xbench's own."""

    value = np.zeros(1)

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        return self.value


def _copy(view: Any) -> Any:
    return np.array(evaluated(view))


def _best_ns(work: Callable[[Any], Any], value: Any) -> int:
    return min(_cpu_ns(work, value)[1] for _ in range(3))


def _cpu_ns(work: Callable[[Any], Any], value: Any) -> tuple[Any, int]:
    start = time.thread_time_ns()
    return work(value), time.thread_time_ns() - start


def inspect_call(job: Job) -> Message:
    """Memory and threads of one call."""
    arguments = job.next_arguments()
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
