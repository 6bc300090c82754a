"""Holds one answer against the reference's."""

from dataclasses import replace

from xbench.analysis.agreement import Agreement
from xbench.analysis.answers import Answer, Pair, for_users_check, pairings
from xbench.measure.helper import Helper
from xbench.measure.nearby import NearbyAnswers, PartProbes
from xbench.measure.state import CaseState
from xbench.model.cases import Case

LEFT_ALONE = (
    " The reference changes {0}, and it does not. If {0} is only working space, make the other "
    "side the baseline, or accept mutates-input in a workload file."
)


def compare_answers(
    state: CaseState, helper: Helper, actual: Answer, expected: Answer, draw: int
) -> Agreement:
    """The first pairing that agrees; else how the most natural one differs."""
    if (state.folder, draw) not in helper.nearby:
        helper.nearby[state.folder, draw] = NearbyAnswers(state, draw, helper.pool)
    nearby, refusals = helper.nearby[state.folder, draw], []
    for pairs in pairings(actual, expected):
        judged = [for_users_check(pairs)] if state.case.check.function else pairs
        found = _compare_pairs(state.case, helper, nearby, actual, expected, judged)
        if found.difference is None:
            return found
        refusals.append(found)
    return refusals[0]


def _compare_pairs(
    case: Case,
    helper: Helper,
    nearby: NearbyAnswers,
    actual: Answer,
    expected: Answer,
    pairs: list[Pair],
) -> Agreement:
    agreed = []
    for pair in pairs:
        ours, theirs = actual.pick(pair.actual), expected.pick(pair.expected)
        found = helper.agreement(case, ours, theirs, PartProbes(nearby, pair.expected))
        if found.difference:
            return replace(found, difference=_worded(found.difference, pair, actual))
        agreed.append(found)
    errors = [each.max_relative_error for each in agreed if each.max_relative_error is not None]
    return Agreement(
        single=next((each.single for each in agreed if each.single), None),
        max_relative_error=max(errors, default=None),
        widened=any(each.widened for each in agreed),
    )


def _worded(difference: str, pair: Pair, actual: Answer) -> str:
    name = pair.actual[0]
    if name is None or len(pair.actual) > 1:
        return difference
    changed = any(each["name"] == name and each["touched"] for each in actual.called.changes)
    text = "after the call, " + difference.replace("result", name, 1)
    return text if changed else text + LEFT_ALONE.format(name)
