"""How many rounds a replicate takes: they are weighed against the cost of another replicate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from xbench.analysis.case_evidence import CaseEvidence
from xbench.analysis.precision import wanted_width
from xbench.analysis.statistics import USUAL_SCATTER, log_moments, paired_ratios
from xbench.model.samples import Sample
from xbench.timing.gc_cycles import cycles_differ_by, fulls_in

ERRORS_IN_WIDTH = 4  # an error this much smaller than the wanted width adds little to it
USUAL_COUNTS_AS = 2  # degrees of freedom, beside the scatter that has been seen
MIN_ROUNDS = 8
LOOSE = math.log1p(0.06)  # no close call hangs on a time that is wanted only this closely

Round = Mapping[str, Sample]


@dataclass(frozen=True)
class PrecisionGoal:
    """A ratio that is still open, or a lone variant's time. Both figures are on the log scale."""

    names: tuple[str, ...]
    width: float  # half of the interval that would settle it
    scatter: float = USUAL_SCATTER  # between replicates


@dataclass(frozen=True)
class RoundBudget:
    goals: Sequence[PrecisionGoal]
    overhead_ns: float  # what a replicate costs before its first round
    rounds_ns: float  # the time after which two rounds will do
    cycles_ns: float  # the most to spend waiting for whole cycles of collection
    threaded: bool = False
    min_rounds: int = MIN_ROUNDS
    cycling: frozenset[str] = frozenset()  # the variants that have been seen to go in cycles
    one_cycle: frozenset[str] = frozenset()  # those for which a single cycle will do
    no_waiting: frozenset[str] = frozenset()  # and those whose foretold cycles do not come
    heaps: Mapping[str, int] = field(default_factory=dict)  # the bytes that earlier processes kept

    def halved(self) -> "RoundBudget":
        """For each of two sets of rounds, which together give what one would."""
        goals = [PrecisionGoal(g.names, g.width * 2**0.5, g.scatter * 2) for g in self.goals]
        return replace(
            self, goals=goals, rounds_ns=self.rounds_ns / 2, min_rounds=self.min_rounds // 2
        )

    def is_met(self, rounds: Sequence[Round], spent_ns: float) -> bool:
        """Whether time is now better spent on another replicate than on another round.

        Rounds shrink only the variance within a process. Variance times cost is least where that
        stands to the variance between processes as the rounds' time does to the overhead.
        """
        share = spent_ns / max(self.overhead_ns, 1)
        return all(
            _error(goal, rounds) <= max(goal.width / ERRORS_IN_WIDTH, goal.scatter * share**0.5)
            for goal in self.goals
        )


def _error(goal: PrecisionGoal, rounds: Sequence[Round]) -> float:
    """The standard error that the rounds leave. A side that runs in cycles is not in them."""
    sides = [[taken[name].work_ns for taken in rounds] for name in goal.names if name in rounds[-1]]
    if not sides:
        return 0
    values = paired_ratios(*sides) if len(sides) > 1 else sides[0]
    return log_moments(values)[1] / math.sqrt(len(rounds))


def round_budget_for(
    state: CaseEvidence, calls_ns: Mapping[str, float], overhead_s: float
) -> RoundBudget:
    """`calls_ns` has the time of a call in warm-up, for each variant that is to be timed."""
    budget_ns = state.case.stopping.budget_s * 1e9
    goals = [_goal(state, names, values) for names, values in _questions(state, calls_ns)]
    widths = {name: _width_for(name, goals, state) for name in calls_ns}
    loose = {name for name, width in widths.items() if width >= LOOSE}
    return RoundBudget(
        goals=goals,
        overhead_ns=overhead_s * 1e9,
        rounds_ns=max(0.2e9, budget_ns / 40),
        cycles_ns=max(4e9, budget_ns / 10),
        threaded=state.case.threads > 1,
        cycling=frozenset(name for name in calls_ns if _has_cycled(state, name)),
        one_cycle=frozenset(name for name in loose if _cycles_agree(state, name, widths[name])),
        no_waiting=frozenset(loose & state.waited_in_vain),
    )


def _width_for(name: str, goals: Sequence[PrecisionGoal], state: CaseEvidence) -> float:
    """The closest that anything asks of this variant's time."""
    widest = wanted_width(math.inf, state.case.stopping)
    return min((goal.width for goal in goals if name in goal.names), default=widest)


def _has_cycled(state: CaseEvidence, name: str) -> bool:
    return any(len(fulls_in(each.samples)) > 1 for each in state.evidence[name].replicates)


def _cycles_agree(state: CaseEvidence, name: str, width: float) -> bool:
    """Where long and short cycles take turns, every process might stop on the same kind."""
    return any(cycles_differ_by(each.samples) <= width for each in state.evidence[name].replicates)


def _questions(
    state: CaseEvidence, calls_ns: Mapping[str, float]
) -> list[tuple[tuple[str, ...], Sequence[float]]]:
    if state.questions:
        return [(question.names, question.values) for question in state.questions]
    baseline = state.case.baseline
    if baseline not in calls_ns or len(calls_ns) == 1:
        return [((name,), [1.0]) for name in calls_ns]
    return [
        ((name, baseline), [max(ns, 0.001) / max(calls_ns[baseline], 0.001)])
        for name, ns in calls_ns.items()
        if name != baseline
    ]


def _goal(state: CaseEvidence, names: tuple[str, ...], values: Sequence[float]) -> PrecisionGoal:
    centre, seen = log_moments(values)
    width = wanted_width(abs(centre) if len(names) > 1 else math.inf, state.case.stopping)
    freedom = len(values) - 1
    variance = fmean([USUAL_SCATTER**2, seen**2], weights=[USUAL_COUNTS_AS, freedom])
    return PrecisionGoal(names, width, math.sqrt(variance))
