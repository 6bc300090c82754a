"""What the built-in workloads and suites promise, short of running them."""

import math
import re
import sys

import pytest

from catalogue.calls import ALL_WORKLOADS, MODES, WORKLOADS, cases_of
from xbench.paths import data_root
from xbench.spec.cases import build_cases
from xbench.spec.options import Options
from xbench.spec.suite.loader import load_suite

SUITES = data_root() / "workloads" / "suites"
SLOW_TO_START = {"Libtask", "LoopVectorization", "numba"}
JULIAS_OWN = {"LinearAlgebra", "Printf", "SparseArrays", "Statistics"}
ALWAYS_THERE = {"Base", *JULIAS_OWN, "numpy", *sys.stdlib_module_names}


def packages_in(file):
    """The packages that a file loads, itself or through its neighbours."""
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".jl":
        lines = re.findall(r"^ *(?:using|import) ([\w, ]+)", text, re.MULTILINE)
        names = {name.strip() for line in lines for name in line.split(",")}
        neighbours = re.findall(r'^ *include\("(.+)"\)', text, re.MULTILINE)
    else:
        names = set(re.findall(r"^(?:from|import) (\w+)", text, re.MULTILINE))
        neighbours = [f"{name}.py" for name in names if file.with_name(f"{name}.py").exists()]
        names -= {neighbour.removesuffix(".py") for neighbour in neighbours}
    return names.union(*(packages_in(file.parent / name) for name in neighbours)) - ALWAYS_THERE


def runnable(case):
    return [variant for variant in case.variants if not variant.skip_reason]


def is_slow_to_start(variant):
    return variant.torch_compile or not SLOW_TO_START.isdisjoint(variant.requires)


@pytest.mark.parametrize("workload", ALL_WORKLOADS)
def test_each_variant_declares_exactly_the_packages_that_its_file_loads(workload):
    for case in cases_of(workload, mode=MODES, device="cpu,cuda"):
        for variant in case.variants:
            assert packages_in(variant.function.file) == set(variant.requires), variant.name


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_default_comparison_has_plain_julia_and_torch_and_starts_quickly(workload):
    for case in build_cases([workload], Options(mode="forward,gradient")):
        if not case.skip_reason:
            names = {variant.name for variant in case.variants}
            assert "python/torch" in names
            assert "python/numpy" in names or workload == "mobilenet_v2"
            assert any(v.language == "julia" and not v.requires for v in case.variants)
            assert not any(map(is_slow_to_start, case.variants))


@pytest.mark.parametrize("workload", WORKLOADS)
def test_both_languages_have_a_default_gpu_form(workload):
    for case in build_cases([workload], Options(mode="forward,gradient", device="cuda")):
        if case.mode in {cpu.mode for cpu in cases_of(workload, mode=MODES)}:
            assert {variant.language for variant in runnable(case)} == {"julia", "python"}


def test_smoke_covers_every_workload_and_mode_with_nothing_slow_to_start():
    cases = load_suite(str(SUITES / "smoke.toml"), Options()).cases
    assert sorted({case.workload for case in cases}) == ALL_WORKLOADS
    assert {case.mode for case in cases} == set(MODES)
    assert not any(is_slow_to_start(variant) for case in cases for variant in case.variants)


def test_the_suites_cover_every_mode_of_every_workload():
    names = ("libtask", "tullio", "activations", "softsort", "mobile", "micro", "science")
    suites = [load_suite(str(SUITES / f"{name}.toml"), Options()) for name in names]
    covered = {(case.workload, case.mode) for suite in suites for case in suite.cases}
    assert covered == {(w, case.mode) for w in ALL_WORKLOADS for case in cases_of(w, mode=MODES)}


def test_the_large_preset_has_two_to_the_32_elements():
    for case in load_suite(str(SUITES / "activations.toml"), Options(), tags=["mxnet"]).cases:
        (large,) = build_cases([case.workload], Options(preset="large"))
        assert math.prod(large.inputs[0].shape) == 2**32
