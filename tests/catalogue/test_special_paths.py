"""Paths that agreement on the CPU cannot show: Tullio's fast path, and the GPU forms."""

import json

import numpy as np
import pytest

from catalogue.calls import WORKLOADS, assert_agrees, call, case_of, cases_of, inputs_of, julia

SMALL = {"n": 7, "rows": 5, "cols": 3, "batch": 3, "length": 37, "height": 9, "width": 12}


@pytest.mark.julia_packages("Tullio", "LoopVectorization", "Tracker")
@pytest.mark.parametrize("mode", ["forward", "gradient"])
def test_tullio_takes_loopvectorizations_fast_path(mode):
    """Both variants expand the same line, so without that path they would round alike."""
    case = case_of("log_ratio", mode)
    by_name = {variant.name: variant for variant in case.variants}
    plain, turbo = (
        call(by_name[f"julia/{n}"], inputs_of(case)) for n in ("tullio", "tullio-turbo")
    )
    assert_agrees(turbo, plain, "float64")
    last = -1 if mode == "gradient" else ...
    assert not np.array_equal(turbo[last], plain[last])


def small_params(workload):
    return {name: SMALL[name] for name in case_of(workload).params if name in SMALL}


def gpu_forms():
    for workload in WORKLOADS:
        params = small_params(workload)
        cases = cases_of(workload, mode="forward,gradient", device="cuda", params=params)
        # An activation's gradient runs its forward code too.
        for case in cases[-1:] if "rows" in params else cases:
            for variant in case.variants:
                portable = variant.language == "julia" and "CUDA" not in variant.requires
                if portable and not variant.skip_reason:
                    needs = pytest.mark.julia_packages("JLArrays", *variant.requires)
                    yield pytest.param(case, variant, marks=needs, id=f"{workload}-{case.mode}")


@pytest.fixture(scope="module")
def device_array():
    """JLArrays imitates a GPU's arrays. It has no sort, which CUDA.jl has."""
    julia("using JLArrays; JLArrays.GPUArrays.allowscalar(false); 0")
    julia("Base.sortperm(x::JLArray{T,2}; dims) where {T} = JLArray(sortperm(Array(x); dims)); 0")
    return "JLArray"


@pytest.mark.parametrize(("case", "variant"), list(gpu_forms()))
def test_julias_gpu_form_needs_no_scalar_indexing(case, variant, device_array):
    inputs = inputs_of(case)
    expected = call(case_of(case.workload, case.mode).reference, inputs)
    assert_agrees(call(variant, inputs, move=device_array), expected, case.dtype)


@pytest.mark.parametrize("workload", WORKLOADS)
def test_the_baseline_on_a_card_needs_no_more_than_setup_installs(workload):
    for case in cases_of(workload, mode="forward,gradient", device="cuda"):
        (baseline,) = (variant for variant in case.variants if variant.name == case.baseline)
        assert set(baseline.requires) <= {"torch"}


@pytest.mark.parametrize("length", [1, 2, 100, 1000])
@pytest.mark.parametrize("ties", [False, True])
def test_soft_sorts_whole_tensor_form_finds_scipys_blocks(length, ties):
    case = case_of("soft_sort", "gradient", device="cuda", params={"length": length})
    (variant,) = (variant for variant in case.variants if variant.name == "python/torch-cuda")
    x, *rest = inputs_of(case)
    inputs = [(x / 50).round() if ties else x, *rest]
    expected = call(case_of("soft_sort", "gradient").reference, inputs)
    assert_agrees(call(variant, inputs), expected, case.dtype)


@pytest.mark.gpu
@pytest.mark.julia_packages("CUDA", "KernelAbstractions", "Tullio")
@pytest.mark.parametrize("workload", WORKLOADS)
def test_the_gpu_forms_agree_on_a_card(workload, xbench):
    modes = ",".join(case.mode for case in cases_of(workload, mode="forward,gradient"))
    done = xbench("compare", workload, "--device", "cuda", "--mode", modes, "--quick", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    for comparison in json.loads(done.stdout)["comparisons"]:
        ran = [variant for variant in comparison["variants"] if variant["status"] != "skipped"]
        assert {variant["language"] for variant in ran} == {"julia", "python"}
        assert {variant["status"] for variant in ran} == {"ok"}
