"""One warm-up rule for both languages."""

import math
from collections.abc import Sequence

from xbench.judge.samples import Sample
from xbench.measure.runner import SLICE_NS, Runner

BOUND_NS = 1.5e9
WINDOW = 4
LONG_CALL_NS = 50e6  # one such call outlasts a whole window of short slices
TREND = 0.05
HEAP_GROWTH_BYTES_PER_NS = 0.02  # the page faults of slower growth cost about 1%


def warm_up(runner: Runner, bound_ns: float = BOUND_NS) -> None:
    policy, history = runner.policies.warmup, runner.warmup
    if policy.kind == "calls":
        while (left := int(policy.amount) - sum(sample.calls for sample in history)) > 0:
            history.append(runner.slice(most=left))
    elif policy.kind == "seconds":
        while _spent_ns(history) < policy.amount * 1e9:
            history.append(runner.slice())
    elif policy.kind == "auto" and runner.call_ns < bound_ns:  # else the first call was enough
        # With collection off, the heap never stops growing.
        while not is_warm(history, heap=runner.policies.gc != "off"):
            if _spent_ns(history[1:]) >= bound_ns:
                runner.settled = False
                return
            history.append(runner.slice())


def _spent_ns(history: Sequence[Sample]) -> float:
    return sum(sample.elapsed_ns for sample in history)


def is_warm(history: Sequence[Sample], heap: bool = True) -> bool:
    """Compilation has ended, the heap has stopped growing, and times have stopped trending."""
    size = 2 if history and history[-1].work_ns > LONG_CALL_NS else WINDOW
    window = history[-size:]
    if len(window) < size or any(sample.compile_ns for sample in window):
        return False
    if _spent_ns(window) < SLICE_NS * size / 2:
        return False  # slices are still being sized
    growth = window[-1].peak_resident_bytes - window[0].peak_resident_bytes
    if heap and growth > HEAP_GROWTH_BYTES_PER_NS * _spent_ns(window[1:]):
        return False
    early, late = (
        min(s.work_ns for s in half) for half in (window[: size // 2], window[size // 2 :])
    )
    return abs(math.log(late / early)) < TREND
