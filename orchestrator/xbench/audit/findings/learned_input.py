"""`learned-input`: the branch predictor learns a single small input, so many are timed."""

import math
import time

from xbench.agreement.state import CaseState
from xbench.agreement.untimed import UntimedWorkers
from xbench.analysis.evidence import Evidence
from xbench.audit.context import Context
from xbench.model.protocol import TimedInputs, TimeInputs, Value
from xbench.model.results import Finding
from xbench.runtimes.process import WorkerError
from xbench.timing.participant import Participant
from xbench.units import duration
from xbench.worker.values import size_bytes

LEARNED = 1.3  # the time on different inputs, over that on the same one
LEARNED_NS = 20  # a difference of a few cycles is the loop's, not the function's
# Predictors hold some tens of thousands of outcomes. Past these, there is too much to learn.
LEARNABLE_BYTES = 1 << 20
LEARNABLE_NS = 3e6
TOTAL_BYTES = 2 << 20
PASS_NS = 30e6
FEWEST, MOST = 8, 512
PASSES = 5
# A few inputs, seen too seldom to be learned, tell whether the rest are worth drawing.
GLANCE, GLANCE_PASSES, SUSPECT = 24, 3, 1.15
PART_NS = 0.3e6  # short enough that a busy machine leaves it alone in one of the passes
PREPARING_NS = 0.5e9
FIRST_DRAW = 100
RANDOM = ("uniform", "normal", "integers", "onehot", "function", "sparse")


def is_learned(timed: TimedInputs) -> bool:
    return timed.different_ns >= max(LEARNED * timed.same_ns, timed.same_ns + LEARNED_NS)


def learned_input(evidence: Evidence, context: Context) -> Finding | None:
    """Only where a workload accepts it. Otherwise the variants are timed on many inputs."""
    timed = evidence.other_inputs
    if context.rotated or not (timed and is_learned(timed)):
        return None
    return Finding(
        "learned-input",
        f"It takes {duration(timed.same_ns)} on copies of the input that was timed, and "
        f"{duration(timed.different_ns)} over {timed.count} different inputs.",
        "The branch predictor probably learns a small input that comes again and again.",
        "Unless your data repeats too, use the second time, or stop accepting this finding.",
    )


def unlearned_inputs(
    state: CaseState, sides: list[Participant], untimed: UntimedWorkers
) -> list[list[Value]]:
    """The inputs to time every side on instead, if the processor has learned the one given.

    A variant that accepts `learned-input` says that its data does repeat.
    """
    drawn: list[list[Value]] = []
    if not (learned := _probe(state, sides, untimed, drawn)):
        return []
    name, timed = learned.name, learned.evidence.other_inputs
    assert timed is not None
    state.add_note(
        f"Every variant was timed on {len(drawn)} inputs in turn, since the processor learns a "
        f"single one: {name} takes {duration(timed.same_ns)} on one input that repeats, and "
        f"{duration(timed.different_ns)} on new ones."
    )
    return drawn


def _probe(
    state: CaseState, sides: list[Participant], untimed: UntimedWorkers, drawn: list[list[Value]]
) -> Participant | None:
    """A side whose time rests on a learned input."""
    case, size = state.case, sum(map(size_bytes, state.inputs.get(0, ())))
    sides = [s for s in sides if s.evidence.timed and s.evidence.work_ns < LEARNABLE_NS]
    if not sides or size > LEARNABLE_BYTES or case.device != "cpu":
        return None
    if not any(item.kind in RANDOM for item in case.inputs):
        if any(item.path for item in case.inputs):
            state.not_audited("learned-input, since no others like a file's data can be drawn")
        return None
    for side in sides:
        _time(state, side, untimed, drawn, glance=True)
    # The likeliest first, since one that is learned settles the matter for all.
    for side in sorted(sides, key=_slowdown, reverse=True):
        if _slowdown(side) > SUSPECT:
            _time(state, side, untimed, drawn, glance=False)
            if _needs_other_inputs(side):
                return side
    return None


def _slowdown(side: Participant) -> float:
    timed = side.evidence.other_inputs
    return timed.different_ns / max(timed.same_ns, 0.001) if timed else 0


def _needs_other_inputs(side: Participant) -> bool:
    timed, accepted = side.evidence.other_inputs, side.evidence.variant.accept
    return bool(timed and is_learned(timed)) and "learned-input" not in accepted


def _time(
    state: CaseState,
    side: Participant,
    untimed: UntimedWorkers,
    drawn: list[list[Value]],
    glance: bool,
) -> None:
    """Sets `Evidence.other_inputs`."""
    call_ns, side.evidence.other_inputs = side.evidence.work_ns, None
    count = _count(sum(map(size_bytes, state.inputs[0])), call_ns)
    count, passes = (min(count, GLANCE), GLANCE_PASSES) if glance else (count, PASSES)
    at_once = math.ceil(PART_NS / max(call_ns, 1))
    try:
        inputs = _draw(state, untimed, drawn, count)
        timed = side.worker.request(TimeInputs(inputs, passes, PREPARING_NS, at_once))
    except WorkerError as error:
        state.not_audited(f"learned-input in {side.name}, on other inputs: {error.reason}")
        return
    if timed.count < FEWEST:
        state.not_audited(f"learned-input in {side.name}, whose inputs are slow to make")
    else:
        side.evidence.other_inputs = timed


def _count(size: int, call_ns: float) -> int:
    enough = min(MOST, TOTAL_BYTES / max(size, 1), PASS_NS / max(call_ns, 1))
    return max(FEWEST, math.ceil(enough))


def _draw(
    state: CaseState, untimed: UntimedWorkers, drawn: list[list[Value]], count: int
) -> list[list[Value]]:
    """Up to `count` sets of inputs. `drawn` keeps them for the next side."""
    deadline = time.monotonic_ns() + PREPARING_NS
    while len(drawn) < count and time.monotonic_ns() < deadline:
        drawn.append(untimed.make(state.case, state.folder / "others", FIRST_DRAW + len(drawn)))
    return drawn[:count]
