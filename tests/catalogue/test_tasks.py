"""The asides of task mode must time what their labels say."""

import numpy as np
import pytest

from catalogue.calls import (
    assert_agrees,
    call,
    case_of,
    function_in,
    inputs_of,
    julia,
    literal,
    lookup,
    variants,
)

TASKS = variants(["ackley", "rosenbrock", "matrix_test", "neural_net"], ["task"])
X = np.array([1.0, 2.0, 3.0])


def aside_of(variant, label):
    (aside,) = (aside for aside in variant.asides if aside.label.startswith(label))
    return aside


def run(variant, label, inputs, calls=1):
    """An aside's result on the last of some calls: in Julia, the expression that gives it."""
    aside, file = aside_of(variant, label), variant.function.file
    if variant.language == "julia":
        arguments = f"({', '.join(map(literal, inputs))},)"
        if aside.prepare:
            arguments = f"invokelatest({lookup(file, aside.prepare)}, {arguments}...)"
        each = f"invokelatest({lookup(file, aside.function)}, arguments...)"
        return f"let arguments = {arguments}; last(Any[{each} for _ in 1:{calls}]) end"
    for package in variant.requires:
        pytest.importorskip(package)
    arguments = function_in(file, aside.prepare)(*inputs) if aside.prepare else inputs
    return [function_in(file, aside.function)(*arguments) for _ in range(calls)][-1]


@pytest.mark.parametrize(("workload", "mode", "variant"), TASKS)
def test_the_plain_call_computes_the_function_and_each_resume_takes_one_step(
    workload, mode, variant
):
    case = case_of(workload, params={"n": 5})
    inputs = inputs_of(case)
    plain, third = run(variant, "plain call", inputs), run(variant, "resume", inputs, calls=3)
    if variant.language == "julia":
        plain, third = julia(f"({plain}, {third})")
    assert_agrees(np.asarray(plain), call(case.reference, inputs), "float64")
    assert third == 3


def named(name):
    (variant,) = (v for v in case_of("ackley", "task").variants if v.name == name)
    return variant


def test_each_copy_of_pythons_state_resumes_where_the_task_was_suspended():
    second_copy = run(named("python/generator"), "copy", [X], calls=2)
    assert [next(second_copy), next(second_copy), next(second_copy, None)] == [5, 14, None]
    assert not np.shares_memory(second_copy.x, X)


@pytest.mark.julia_packages("Libtask")
def test_a_copy_of_a_libtask_task_resumes_where_the_task_was_suspended():
    variant = named("julia/libtask")
    consume = lookup(variant.function.file, "consume")
    assert julia(f"invokelatest({consume}, {run(variant, 'copy', [X])})") == 5
