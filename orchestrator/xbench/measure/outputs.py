"""Checks each variant's answer: at its first call, after timing, and on second inputs."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from xbench.analysis.agreement import Agreement, subnormal_share
from xbench.analysis.answers import Answer
from xbench.analysis.evidence import Evidence
from xbench.analysis.outputs import has_substance
from xbench.measure.checking import compare_answers
from xbench.measure.gradients import forward_of, gradient_error
from xbench.measure.helper import Helper, identical
from xbench.measure.side import Side, isolated, still_ok
from xbench.measure.state import CaseState
from xbench.model.protocol import Called, Value
from xbench.worker.values import read_output


def answer_of(state: CaseState, evidence: Evidence, called: Called, draw: int = 0) -> Answer:
    names = (item.name for item in state.case.inputs)
    inputs = dict(zip(names, state.inputs[draw], strict=True))
    return Answer(called, inputs, scratch="mutates-input" in evidence.variant.accept)


def same_answer(one: Answer, other: Answer) -> bool:
    return identical(one.whole(), other.whole())


def check_first_outputs(state: CaseState, sides: list[Side], helper: Helper) -> None:
    for side in still_ok(sides):
        if side.first.output is None:
            continue
        with isolated(side.evidence):
            answer = answer_of(state, side.evidence, side.first)
            if not state.replicates:
                _look_at(state, side.evidence, answer)
            if state.expected is None:
                _adopt_reference(state, side.evidence, answer, helper)
            else:
                judge(state, side.evidence, helper, answer, state.expected)


def _look_at(state: CaseState, evidence: Evidence, answer: Answer) -> None:
    whole = answer.whole()
    evidence.output_dtypes = set(_sized_dtypes(whole))
    evidence.output_arrays = _count_arrays(answer.pick((None,))) * answer.has_own_result
    evidence.subnormal_share = subnormal_share(tuple(map(read_output, [whole, *state.inputs[0]])))
    for change in answer.called.changes:
        if "value" not in change:
            state.add_note(
                f"{evidence.variant.name} changes {change['name']}, which is of a type that "
                "cannot be checked."
            )


def _adopt_reference(state: CaseState, evidence: Evidence, answer: Answer, helper: Helper) -> None:
    """The first variant to give an answer sets the one expected, if its gradient holds up."""
    variant, gradient = evidence.variant, state.case.gradient
    if gradient and not (gradient.small_inputs and forward_of(variant)):
        state.add_note("Gradients were checked against each other, not against finite differences.")
    elif gradient and (error := gradient_error(state.case, variant, helper, state.folder / "fd")):
        evidence.end("wrong-output", error)
        return
    state.expected, state.reference = answer, variant.name
    state.has_substance = has_substance(read_output(answer.whole()))
    if variant.name != state.case.reference.name:
        named = state.case.reference.name
        state.add_note(
            f"The reference {named} gave no answer to go by, so {variant.name} stood in."
        )
    if not state.has_substance:
        what = "returns nothing and changes no argument" if _is_void(answer) else "is empty or NaN"
        state.add_note(f"The answers are unchecked: the reference, {variant.name}, {what}.")


def _is_void(answer: Answer) -> bool:
    return not answer.has_result and not any(each["touched"] for each in answer.changes)


def agreement(
    state: CaseState,
    evidence: Evidence,
    helper: Helper,
    actual: Answer,
    expected: Answer,
    draw: int,
) -> Agreement:
    if _is_void(expected):
        return Agreement()
    reference = state.evidence[state.reference or evidence.variant.name].variant
    # A user's check may expect the two sides to differ, which the reference does not from itself.
    if state.case.check.function and evidence.variant.function == reference.function:
        usual = copy(state)
        usual.case = replace(state.case, check=replace(state.case.check, function=None))
        if not compare_answers(usual, helper, actual, expected, draw).difference:
            return Agreement()
    return compare_answers(state, helper, actual, expected, draw)


def judge(
    state: CaseState,
    evidence: Evidence,
    helper: Helper,
    actual: Answer,
    expected: Answer,
    when: str = "",
    draw: int = 0,
) -> None:
    found = agreement(state, evidence, helper, actual, expected, draw)
    counts = state.has_substance and evidence.variant.name != state.reference
    state.checked |= counts
    if found.max_relative_error is not None and counts:
        evidence.max_relative_error = max(
            evidence.max_relative_error or 0.0, found.max_relative_error
        )
    if found.difference:
        evidence.end("wrong-output", when + found.difference)
    elif found.single:
        blamed = state.reference if found.single == "reference" else None
        state.evidence[blamed or evidence.variant.name].single_precision = True


def _sized_dtypes(output: Value) -> Iterator[str]:
    if output["kind"] == "array" and output.get("sized", True):
        yield output["dtype"]
    for item in output.get("items", ()):
        yield from _sized_dtypes(item)


def _count_arrays(output: Value) -> int:
    return bool(output.get("shape")) + sum(map(_count_arrays, output.get("items", ())))
