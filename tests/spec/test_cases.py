import shlex
from dataclasses import fields

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from xbench.cli.options import case_options
from xbench.errors import XbenchError
from xbench.model.cases import Function, Policies, Stopping, Warmup
from xbench.spec.cases import build_cases
from xbench.spec.options import Options, flag
from xbench.spec.suite.loader import load_suite


def cases_of(*targets, **options):
    return build_cases(targets or ["total"], Options(**options))


def names(case):
    return [variant.name for variant in case.variants]


def typed(command):
    """The cases of a command line, read by the flags that the real commands have."""
    found = []
    app = typer.Typer()

    @app.command()
    @case_options()
    def compare(targets: list[str], options: Options):
        found.extend(build_cases(targets, options))

    result = CliRunner().invoke(app, shlex.split(command)[2:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return found, result.output


def test_every_option_has_a_flag():
    _, text = typed("xbench compare --help")
    assert [field.name for field in fields(Options) if flag(field.name) not in text] == []


def test_help_loads_no_heavy_library(xbench):
    done = xbench("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "xbench.spec.options" in loaded and not loaded & {"pydantic", "numpy", "duckdb"}


@pytest.mark.parametrize("setting", ["gc = false", "julia_check_bounds = false", "tf32 = true"])
def test_true_and_false_in_a_suite_reach_the_command_of_its_case(here, setting):
    (here / "mine.toml").write_text(f'workloads = "total"\n[defaults]\n{setting}\n')
    (case,) = load_suite("mine", Options()).cases
    (again,), _ = typed(case.command)
    assert (again.policies, again.compile) == (case.policies, case.compile)


@pytest.mark.parametrize("setting", ["baseline = 1", "variants = [1]", "python = true"])
def test_a_suite_refuses_what_is_not_text_where_a_name_belongs(here, setting):
    (here / "mine.toml").write_text(f'workloads = "total"\n[defaults]\n{setting}\n')
    with pytest.raises(XbenchError, match=f"defaults.{setting.split()[0]}: expected text"):
        load_suite("mine", Options())


def test_lists_are_crossed():
    cases = cases_of(params=["n=10,1e3"], dtype="Float32,f64", threads="1..3")
    found = [(case.dtype, case.threads, case.inputs[0].shape) for case in cases]
    assert found == [
        (dtype, threads, (n,))
        for dtype in ("float32", "float64")
        for threads in (1, 2, 3)
        for n in (10, 1000)
    ]


def test_python_values_mean_what_their_texts_do():
    plain = cases_of(params={"n": np.array([10, 20])}, dtype=np.float32, threads=range(1, 3))
    assert plain == cases_of(params="n=10,20", dtype="float32", threads="1,2")


def test_policies_and_stopping_rules_are_read():
    (case,) = cases_of(warmup="200ms", gc="OFF", calls="100", precision="1%", timeout="5")
    assert case.policies == Policies(Warmup("seconds", 0.2), "off", calls=100)
    assert case.stopping == Stopping(precision=0.01, timeout_s=5, compile_timeout_s=60)
    assert cases_of(precision="Auto")[0].stopping == cases_of()[0].stopping == Stopping()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": ["m=3"]}, "--param m: there is no parameter"),
        ({"params": ["n=2.5"]}, "--param n: 2.5 must be a whole number"),
        ({"params": ["n"]}, "not NAME=VALUE"),
        ({"params": ["n=1", "n=2"]}, "twice"),
        ({"params": ["n=1..1000"], "threads": "1..101"}, "101,000 cases"),
        ({"variants": ["julia/lop"]}, "Did you mean 'julia/loop'"),
        ({"baseline": "numpy"}, "Did you mean 'python/numpy'"),
        ({"variants": ["python/numpy", "julia/loop"], "mode": "gradient"}, "numpy has no gradient"),
        ({"mode": "task"}, "total has no task mode"),
        ({"threads": "0"}, "--threads: 0 must be at least 1"),
        ({"device": "tpu"}, "--device"),
        ({"budget": "-1"}, "--budget"),
        ({"warmup": "soon"}, "--warmup: .* Give auto, none"),
        ({"preset": "large"}, "no preset"),
        ({"output": "y"}, "--output: there is no input 'y'"),
        ({"python": "absent/python"}, "--python: there is no Python"),
        ({"julia_project": "."}, "--julia-project: there is no Project.toml"),
    ],
)
def test_a_bad_option_is_named_with_its_fix(options, message):
    with pytest.raises(XbenchError, match=message):
        cases_of(**options)


def test_slow_variants_are_left_to_all_variants_or_to_their_name(edit):
    edit('framework = "torch"', 'framework = "torch"\ndefault = false')
    assert names(*cases_of()) == ["julia/loop", "python/numpy"]
    assert names(*cases_of(all_variants=True))[-1] == "python/torch"
    assert names(*cases_of(variants=["python/torch,julia/loop"])) == ["python/torch", "julia/loop"]


def test_the_reference_still_judges_when_it_is_not_measured(edit):
    edit("", 'baseline = "python/numpy"')
    (case,) = cases_of(variants=["julia/loop"])
    assert (case.baseline, case.reference.name) == ("julia/loop", "python/numpy")


def test_a_baseline_named_on_the_command_line_is_measured_but_is_not_the_reference():
    (case,) = cases_of(variants=["python/numpy"], baseline="julia/loop")
    assert names(case) == ["julia/loop", "python/numpy"]
    assert (case.baseline, case.reference.name) == ("julia/loop", "python/numpy")


def test_the_baseline_falls_back_where_it_lacks_the_mode_or_the_device(edit):
    edit("", 'baseline = "python/numpy"')
    cases = cases_of(mode="forward,gradient", device="cpu,cuda")
    assert [case.baseline for case in cases] == ["python/numpy"] + ["python/torch"] * 3
    assert [case.reference.name for case in cases] == [case.baseline for case in cases]
    assert [bool(variant.skip_reason) for variant in cases[1].variants] == [True, True, False]


def test_the_baseline_can_be_set_for_a_mode(edit):
    edit("", 'baseline = { default = "python/torch", gradient = "julia/loop" }')
    cases = cases_of(mode="forward,gradient")
    assert [case.baseline for case in cases] == ["python/torch", "julia/loop"]


def test_a_missing_mode_is_skipped_in_a_sweep():
    forward, task = cases_of(mode="forward,task")
    assert forward.skip_reason is None
    assert task.skip_reason == "total has no task mode, only forward and gradient"


def test_control_and_from_python_add_variants():
    (case,) = cases_of(control=True, from_python=True)
    assert names(case)[3:] == ["julia/loop (from Python)", "python/numpy#2"]
    assert [variant.from_python for variant in case.variants] == [False] * 3 + [True, False]


def test_an_input_of_a_workload_can_be_replaced():
    (case,) = cases_of(inputs=["x=normal(2*n)"])
    assert (case.inputs[0].kind, case.inputs[0].shape) == ("normal", (200,))


def test_function_targets_keep_their_names_and_the_first_is_the_baseline(here):
    (here / "Project.toml").touch()
    targets = ("f.jl:sort!", "f.py:f@torch", "f.jl:sort!")
    (case,) = cases_of(*targets, inputs=["x=uniform(5)", "k=3"], control=True)
    assert names(case) == ["f.jl:sort!", "f.py:f@torch", "f.jl:sort!#2", "f.jl:sort!#3"]
    assert (case.baseline, case.reference.name, case.adhoc) == ("f.jl:sort!", "f.jl:sort!", True)
    assert [item.name for item in case.inputs] == ["x", "k"]
    assert (case.variants[0].julia_project, case.variants[1].framework) == (here, "torch")


def test_functions_of_installed_packages_are_targets():
    (case,) = cases_of("numpy.linalg:norm", "LinearAlgebra:norm", "python:PIL.Image:new")
    assert [(variant.language, variant.function) for variant in case.variants] == [
        ("python", Function("norm", module="numpy.linalg")),
        ("julia", Function("norm", module="LinearAlgebra")),
        ("python", Function("new", module="PIL.Image")),
    ]


def test_parameters_sweep_the_inputs_of_function_targets():
    cases = cases_of("f.py:f", inputs=["x=uniform(n)", "k=k"], params=["n=10,1e2", "k=1,0.5"])
    found = [(case.inputs[0].shape, repr(case.inputs[1].value)) for case in cases]
    assert found == [((10,), "1.0"), ((10,), "0.5"), ((100,), "1.0"), ((100,), "0.5")]


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (["f.py", "f.py:f"], {}, "f.py:FUNCTION"),
        (["ff.py:f"], {}, "Did you mean 'f.py'"),
        (["f:f"], {}, "ending is missing"),
        (["f.py:f x"], {}, "without arguments"),
        (["f.py:f@theano"], {}, "torch"),
        (["f.jl:f@torch"], {}, "for Python functions"),
        (["f.py:f", "total"], {}, "not both"),
        (["f.py:f"], {"mode": "gradient"}, "xbench new"),
        (["f.py:f"], {"params": ["n=3"]}, "--input n=n"),
    ],
)
def test_a_bad_target_is_named_with_its_fix(targets, options, message):
    with pytest.raises(XbenchError, match=message):
        cases_of(*targets, **options)


@pytest.mark.parametrize(
    "command",
    [
        "total --param n=5..6 --mode forward,gradient --dtype f32,f64 --threads 1,2 --control",
        "total --mode forward,gradient --variant python/numpy,julia/loop --baseline python/numpy",
        "total --warmup 25 --gc off --julia-optimize 0 --julia-check-bounds yes --seed 0 --quick",
        "f.py:f 'f.jl:f!' --input 'x=uniform(n, 2)' --input \"s='a b'\" --param n=3,4 --check none",
    ],
)
def test_each_cases_command_gives_that_case_again(command):
    for case in typed(f"xbench compare {command}")[0]:
        assert typed(case.command)[0] == [case]


def test_the_command_of_a_suites_case_gives_its_settings_again(here):
    (here / "s.toml").write_text(
        'workloads = ["total"]\n[defaults]\njulia_check_bounds = false\ncheck = "f.py:f"\n'
        "torch_compile = true\ncalls = 1e2\nquick = false\nparams.n = [1e3]"
    )
    (case,) = load_suite("s", Options()).cases
    assert typed(case.command)[0] == [case]
