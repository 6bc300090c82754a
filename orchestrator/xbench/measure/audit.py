"""Probes each variant once, after timing, for what would make its figure misleading."""

import contextlib

from xbench.analysis.findings.julia import dispatch_could_matter
from xbench.measure.first_calls import judge_output
from xbench.measure.helper import Helper, identical
from xbench.measure.inputs import can_redraw, input_bytes
from xbench.measure.runner import SLICE_NS
from xbench.measure.side import Side, isolated, still_ok
from xbench.measure.state import CaseState
from xbench.model.protocol import (
    Call,
    Called,
    FindDispatch,
    FlushSubnormals,
    Inspect,
    TimeSlice,
    Value,
)
from xbench.runtimes.process import WorkerError

LONG_CALL_NS = 0.25e9  # such a variant gets the checks of its answers, and no optional probe
SECOND_INPUTS_BELOW_BYTES = 1 << 30
CACHED_RATIO = 8
CACHED_SAVING_NS = 20_000
AFTER_TIMING, ON_SECOND = "after timing, ", "on a second set of inputs, "


def audit(state: CaseState, sides: list[Side], helper: Helper) -> None:
    for side in still_ok(sides):
        if side.evidence.timed:
            with isolated(side.evidence):
                _inspect(side)
    for side in still_ok(sides):
        if side.evidence.timed and state.expected is not None:
            with isolated(side.evidence, AFTER_TIMING):
                output = _call(state, side, helper, 0, "again").output
                if output and not identical(output, side.first.output):
                    judge_output(state, side, helper, output, state.expected, AFTER_TIMING)
    if input_bytes(state.case) < SECOND_INPUTS_BELOW_BYTES:
        _try_second_inputs(state, still_ok(sides), helper)


def _inspect(side: Side) -> None:
    evidence = side.evidence
    evidence.inspection = side.worker.request(Inspect())
    if evidence.inspection.uses_blas is not None:
        evidence.uses_blas = evidence.inspection.uses_blas
    if dispatch_could_matter(evidence):
        with contextlib.suppress(WorkerError):  # it reads compiler internals, which may change
            evidence.dispatch_sites = side.worker.request(FindDispatch()).sites
    if evidence.work_ns < LONG_CALL_NS and not side.waits:
        evidence.speedup_without_subnormals = _speedup_without_subnormals(side)


def _speedup_without_subnormals(side: Side) -> float:
    """Subnormals inside a computation show only in its speed once the processor flushes them."""
    worker = side.worker
    calls = max(1, min(side.evidence.samples[-1].calls // 4, int(SLICE_NS)))

    def work_ns(flush: bool) -> float:
        worker.request(FlushSubnormals(flush))
        try:
            reply = worker.request(TimeSlice(calls))
        except WorkerError:
            if not worker.alive:
                raise
            return float("inf")  # flushing changed its numbers, and it objects
        finally:
            if worker.alive:
                worker.request(FlushSubnormals(False))
        return max(float(reply.wall_ns - reply.gc_ns), 1) / calls

    if work_ns(True) * 1.3 > side.evidence.work_ns:
        return 1.0
    pairs = [(work_ns(False), work_ns(True)) for _ in range(5)]
    return min(usual for usual, _ in pairs) / sorted(flushed for _, flushed in pairs)[2]


def _call(state: CaseState, side: Side, helper: Helper, draw: int, save: str = "") -> Called:
    path = str(state.folder / save) if save and state.expected is not None else None
    return side.worker.request(Call(helper.inputs(state, draw), path))


def _try_second_inputs(state: CaseState, sides: list[Side], helper: Helper) -> None:
    """Redrawn inputs are as valid as the first. Nudged ones may not be, so they can show that no
    work is done, but never that an answer is wrong."""
    binding = can_redraw(state.case)
    expected: Value | None = None
    for side in sides:  # the reference is first
        try:
            is_reference = side.name == state.reference
            reply = _call(state, side, helper, 1, "second" if is_reference else "again")
            if is_reference:
                expected = reply.output
            elif expected and reply.output:
                _judge_second(state, side, helper, reply.output, expected, binding)
            if side.evidence.timed and side.evidence.work_ns < LONG_CALL_NS:
                _probe_cache(state, side, helper, reply)
        except WorkerError as error:
            if binding and expected is not None:
                side.evidence.end(error.status, ON_SECOND + error.reason)


def _judge_second(
    state: CaseState,
    side: Side,
    helper: Helper,
    actual: Value,
    expected: Value,
    binding: bool,
) -> None:
    assert state.expected is not None and state.reference is not None
    if helper.agreement(state.case, actual, expected).difference is None:
        return
    moved = not identical(actual, side.first.output)
    if moved == identical(expected, state.expected):  # one of the two stood still
        (state.evidence[state.reference] if moved else side.evidence).stale = True
    elif binding:
        judge_output(state, side, helper, actual, expected, ON_SECOND)


def _probe_cache(state: CaseState, side: Side, helper: Helper, second: Called) -> None:
    """A cache by value answers rightly, but is slow on exactly the inputs that it has not seen."""

    def running_ns(reply: Called) -> float:
        return 0.0 if reply.compile_ns > 1e6 else float(reply.wall_ns - reply.compile_ns)

    def stands_out(unseen: float, seen: float) -> bool:
        return unseen > CACHED_RATIO * seen > 0 and unseen - seen > CACHED_SAVING_NS

    unseen, seen = [running_ns(second)], [side.evidence.time_ns]
    for draw in (2, 3):
        if not stands_out(min(unseen), min(seen[1:] or seen)):
            return
        unseen.append(running_ns(_call(state, side, helper, draw)))
        seen.append(running_ns(_call(state, side, helper, draw)))
    if stands_out(min(unseen), min(seen[1:])):
        side.evidence.unseen_and_seen_ns = min(unseen), min(seen[1:])
