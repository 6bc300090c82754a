"""`no-work`: a result is stored or folded away, and not computed."""

from xbench.agreement.check import call_again
from xbench.agreement.state import CaseState
from xbench.agreement.untimed import UntimedWorkers
from xbench.analysis.evidence import Evidence
from xbench.audit.context import Context
from xbench.model.protocol import Called
from xbench.model.results import Finding
from xbench.timing.participant import Participant
from xbench.units import duration

FOLDED_RATIO = 1000
REAL_WORK_NS = 20_000  # the slowest variant must take this long as well
UNSEEN_DRAWS = (11, 12, 13, 14, 15)  # while a heap grows, a few in a row can meet fresh pages
CACHED_RATIO = 8  # the time on unseen inputs, over that on a seen one
CACHED_SAVING_NS = 20_000


def no_work(evidence: Evidence, context: Context) -> Finding | None:
    cause = "It probably returns a stored result."
    if evidence.stale:
        seen = "Its answer stayed the same when its inputs changed."
    elif evidence.unseen_and_seen_ns:
        unseen, again = map(duration, evidence.unseen_and_seen_ns)
        seen = f"It takes {unseen} on new inputs, and {again} on inputs that it has seen."
    elif evidence.inspection.cache_hits:
        seen = "Its calls are answered by a functools cache."
    elif rival := _outrun_beyond_belief(evidence, context):
        seen = (
            f"It takes {duration(evidence.work_ns)}, about an empty call, where "
            f"{rival.variant.name} takes {duration(rival.work_ns)}."
        )
        cause = "The compiler probably folded the work away, or the result is stored."
    else:
        return None
    return Finding(
        "no-work", seen, cause, "Remove any cache, and make the work depend on an input array."
    )


def saved_result(evidence: Evidence, context: Context) -> Finding | None:
    """`no-work`, for a whole script."""
    if not evidence.reused_file:
        return None
    first, later = duration(evidence.figures["first_run_ns"][0]), duration(evidence.time_ns)
    return Finding(
        "no-work",
        f"Its first run took {first} and wrote {evidence.reused_file}. Later runs take {later}, "
        "and do not write it.",
        "They probably read a saved result, and skip the work.",
        f"Remove the cache from the script, or run again if {evidence.reused_file} is only data.",
    )


def _outrun_beyond_belief(evidence: Evidence, context: Context) -> Evidence | None:
    # With an array to read, a constant answer is caught by the second inputs instead.
    if evidence.lazy or any(item.kind != "literal" for item in context.case.inputs):
        return None
    if evidence.work_ns > evidence.variant.traits.empty_call_ns:
        return None
    slowest = max(context.timed, key=lambda rival: rival.work_ns)
    beyond = slowest.work_ns > max(FOLDED_RATIO * evidence.work_ns, REAL_WORK_NS)
    return slowest if beyond else None


def probe_cache(
    state: CaseState, side: Participant, untimed: UntimedWorkers, second: Called
) -> None:
    """A cache by value answers rightly, but is slow on exactly the inputs that it has not seen."""

    def running_ns(reply: Called) -> float:
        return 0.0 if reply.compile_ns > 1e6 else float(reply.wall_ns - reply.compile_ns)

    def stands_out(unseen: float, seen: float) -> bool:
        return unseen > CACHED_RATIO * seen > 0 and unseen - seen > CACHED_SAVING_NS

    unseen, seen = [running_ns(second)], [side.evidence.time_ns]
    for draw in UNSEEN_DRAWS:
        if not stands_out(min(unseen), min(seen[1:] or seen)):
            return
        # Drawing leaves the caches cold, so a call on earlier inputs comes between.
        untimed.inputs(state, draw)
        call_again(state, side, untimed, 1)
        unseen.append(running_ns(call_again(state, side, untimed, draw)))
        seen.append(running_ns(call_again(state, side, untimed, draw)))
    if stands_out(min(unseen), min(seen[1:])):
        side.evidence.unseen_and_seen_ns = min(unseen), min(seen[1:])
