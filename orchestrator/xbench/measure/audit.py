"""Probes each variant once, after timing, for what would make its figure misleading."""

import contextlib

from xbench.judge.findings.julia import dispatch_could_matter
from xbench.measure.assistant import Assistant, identical
from xbench.measure.entrant import Entrant, at_own_risk, standing
from xbench.measure.first_calls import judge_output
from xbench.measure.inputs import can_redraw, input_bytes
from xbench.measure.runner import SLICE_NS
from xbench.measure.tally import Tally
from xbench.runtime.process import Message, WorkerError

LONG_CALL_NS = 0.25e9  # such a variant gets the checks of its answers, and no optional probe
SECOND_INPUTS_BELOW_BYTES = 1 << 30
CACHED_RATIO = 8
CACHED_SAVING_NS = 20_000
AFTER_TIMING, ON_SECOND = "after timing, ", "on a second set of inputs, "


def audit(tally: Tally, entrants: list[Entrant], assistant: Assistant) -> None:
    for entrant in standing(entrants):
        if entrant.evidence.timed:
            with at_own_risk(entrant.evidence):
                _inspect(entrant)
    for entrant in standing(entrants):
        if entrant.evidence.timed and tally.expected is not None:
            with at_own_risk(entrant.evidence, AFTER_TIMING):
                output = _call(tally, entrant, assistant, 0, "again")["output"]
                if not identical(output, entrant.first["output"]):
                    judge_output(tally, entrant, assistant, output, tally.expected, AFTER_TIMING)
    if input_bytes(tally.case) < SECOND_INPUTS_BELOW_BYTES:
        _try_second_inputs(tally, standing(entrants), assistant)


def _inspect(entrant: Entrant) -> None:
    evidence = entrant.evidence
    evidence.inspection = entrant.worker.request("inspect")
    evidence.uses_blas = evidence.inspection.get("uses_blas", evidence.uses_blas)
    if dispatch_could_matter(evidence):
        with contextlib.suppress(WorkerError):  # it reads compiler internals, which may change
            evidence.dispatch_sites = entrant.worker.request("dispatch")["sites"]
    if evidence.work_ns < LONG_CALL_NS and not entrant.waits:
        evidence.speedup_without_subnormals = _speedup_without_subnormals(entrant)


def _speedup_without_subnormals(entrant: Entrant) -> float:
    """Subnormals inside a computation show only in its speed once the processor flushes them."""
    worker = entrant.worker
    calls = max(1, min(entrant.evidence.samples[-1].calls // 4, int(SLICE_NS)))

    def work_ns(flush: bool) -> float:
        worker.request("flush_subnormals", on=flush)
        try:
            reply = worker.request("slice", calls=calls)
        except WorkerError:
            if not worker.alive:
                raise
            return float("inf")  # flushing changed its numbers, and it objects
        finally:
            if worker.alive:
                worker.request("flush_subnormals", on=False)
        return max(float(reply["wall_ns"] - reply["gc_ns"]), 1) / calls

    if work_ns(True) * 1.3 > entrant.evidence.work_ns:
        return 1.0
    pairs = [(work_ns(False), work_ns(True)) for _ in range(5)]
    return min(usual for usual, _ in pairs) / sorted(flushed for _, flushed in pairs)[2]


def _call(
    tally: Tally, entrant: Entrant, assistant: Assistant, draw: int, save: str = ""
) -> Message:
    path = str(tally.folder / save) if save and tally.expected is not None else None
    return entrant.worker.request("call", inputs=assistant.inputs(tally, draw), save=path)


def _try_second_inputs(tally: Tally, entrants: list[Entrant], assistant: Assistant) -> None:
    """Redrawn inputs are as valid as the first. Nudged ones may not be, so they can show that no
    work is done, but never that an answer is wrong."""
    binding = can_redraw(tally.case)
    expected: Message | None = None
    for entrant in entrants:  # the reference is first
        try:
            is_reference = entrant.name == tally.reference
            reply = _call(tally, entrant, assistant, 1, "second" if is_reference else "again")
            if is_reference:
                expected = reply["output"]
            elif expected is not None:
                _judge_second(tally, entrant, assistant, reply["output"], expected, binding)
            if entrant.evidence.timed and entrant.evidence.work_ns < LONG_CALL_NS:
                _probe_cache(tally, entrant, assistant, reply)
        except WorkerError as error:
            if binding and expected is not None:
                entrant.evidence.end(error.status, ON_SECOND + error.reason)


def _judge_second(
    tally: Tally,
    entrant: Entrant,
    assistant: Assistant,
    actual: Message,
    expected: Message,
    binding: bool,
) -> None:
    assert tally.expected is not None and tally.reference is not None
    if assistant.agreement(tally.case, actual, expected).difference is None:
        return
    moved = not identical(actual, entrant.first["output"])
    if moved == identical(expected, tally.expected):  # one of the two stood still
        (tally.evidence[tally.reference] if moved else entrant.evidence).stale = True
    elif binding:
        judge_output(tally, entrant, assistant, actual, expected, ON_SECOND)


def _probe_cache(tally: Tally, entrant: Entrant, assistant: Assistant, second: Message) -> None:
    """A cache by value answers rightly, but is slow on exactly the inputs that it has not seen."""

    def running_ns(reply: Message) -> float:
        return 0.0 if reply["compile_ns"] > 1e6 else float(reply["wall_ns"] - reply["compile_ns"])

    def stands_out(unseen: float, seen: float) -> bool:
        return unseen > CACHED_RATIO * seen > 0 and unseen - seen > CACHED_SAVING_NS

    unseen, seen = [running_ns(second)], [entrant.evidence.time_ns]
    for draw in (2, 3):
        if not stands_out(min(unseen), min(seen[1:] or seen)):
            return
        unseen.append(running_ns(_call(tally, entrant, assistant, draw)))
        seen.append(running_ns(_call(tally, entrant, assistant, draw)))
    if stands_out(min(unseen), min(seen[1:])):
        entrant.evidence.unseen_and_seen_ns = min(unseen), min(seen[1:])
