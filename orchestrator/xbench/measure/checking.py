"""Holds one answer against the reference's."""

from dataclasses import replace

from xbench.analysis.agreement import Agreement
from xbench.analysis.answers import Answer, Pair, for_users_check, pairings
from xbench.measure.helper import Helper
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
    refusals = []
    for pairs in pairings(actual, expected):
        judged = [for_users_check(pairs)] if state.case.check.function else pairs
        found = _compare_pairs(state.case, helper, actual, expected, judged)
        if found.difference is None:
            return found
        refusals.append(found)
    return refusals[0]


def _compare_pairs(
    case: Case, helper: Helper, actual: Answer, expected: Answer, pairs: list[Pair]
) -> Agreement:
    agreed = Agreement()
    for pair in pairs:
        found = helper.agreement(case, actual.pick(pair.actual), expected.pick(pair.expected))
        if found.difference:
            return replace(found, difference=_worded(found.difference, pair, actual))
        agreed = found if found.single else agreed
    return agreed


def _worded(difference: str, pair: Pair, actual: Answer) -> str:
    name = pair.actual[0]
    if name is None or len(pair.actual) > 1:
        return difference
    changed = any(each["name"] == name and each["touched"] for each in actual.called.changes)
    text = "after the call, " + difference.replace("result", name, 1)
    return text if changed else text + LEFT_ALONE.format(name)
