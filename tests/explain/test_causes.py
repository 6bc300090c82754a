"""The rules for causes, on scripted profiles and experiments."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

import pytest

from xbench.explaining.causes import RULES, causes_of, matchup_of
from xbench.explaining.causes.advisor import ProfiledVariant
from xbench.explaining.causes.closing import explanation_of
from xbench.model.experiments import Experiments, Remedy, TinyRun, TypeOrigin
from xbench.model.explanations import Cause, CauseCode, Chain, Operand, Profile, ProfileLine, Site
from xbench.model.results import Comparison, Machine, VariantResult
from xbench.syntax.python import parse_python

COSINE = ("cos trig.jl", "rem_pio2_kernel rem_pio2.jl")
GEMM = ("* matmul.jl", "generic_matmatmul! matmul.jl", "gemm! blas.jl")
LARGE = Operand("x", "numpy.ndarray", "float64", (100_000,))


def site(share, callee=None, frames=(), line=5, text="", **facts):
    chains = (Chain(tuple(frames), share),) if frames else ()
    return Site("/code/f", line, text, callee, share, chains=chains, **facts)


def seen(language, time_ns, *sites, **facts):
    return ProfiledVariant(language, language, time_ns, Profile(sites), **facts)


def causes(variant, *others):
    return causes_of(matchup_of(variant, [variant, *others]))[0]


def codes(variant, *others):
    return [cause.code for cause in causes(variant, *others)]


def tried(*gains):
    return Experiments([Remedy(code, "/code/f", 5, "Edit it.", gain=gain) for code, gain in gains])


def test_every_code_has_a_rule_and_a_section_in_the_manual(request):
    manual = (request.config.rootpath / "docs" / "explain.md").read_text(encoding="utf-8")
    assert set(RULES) == set(get_args(CauseCode))
    assert [code for code in RULES if f"### `{code}`" not in manual] == []


def test_scalar_math_is_set_against_the_other_sides_time_in_the_same_function():
    julia = seen("julia", 1.6e6, site(0.875, "cos", COSINE, line=10), site(0.125, "+"))
    cosine = site(0.6, "torch.cos", target="torch.cos", operands=(LARGE,), executions=1)
    python = seen("python", 0.5e6, cosine)
    (cause,), unexplained = causes_of(matchup_of(julia, [julia, python]))
    assert (cause.code, cause.line) == ("scalar-math", 10)
    assert "1.40 ms of its 1.60 ms; python spends 300 µs in `torch.cos`" in cause.evidence
    assert cause.gain is None
    assert unexplained == pytest.approx(0.125)
    assert codes(python, julia) == []


def test_math_that_takes_both_sides_as_long_explains_no_gap():
    julia = seen("julia", 2e6, site(0.4, "cos", COSINE), site(0.6, "*", GEMM))
    assert codes(julia, seen("julia", 1e6, site(0.8, "cos", COSINE))) == []


def test_a_product_in_blas_has_no_cause_and_one_that_misses_it_has():
    quick = seen("python", 1e5)
    assert codes(seen("julia", 1e6, site(1, "*", GEMM)), quick) == []
    generic = ("mul! matmul.jl", "_generic_matmatmul! matmul.jl")
    assert codes(seen("julia", 1e6, site(1, "mul!", generic)), quick) == ["generic-fallback"]


def test_a_small_share_is_not_named():
    julia = seen("julia", 1e6, site(0.08, "^", ["^ math.jl"]), site(0.92, "*", GEMM, line=6))
    assert codes(julia, seen("python", 2e5)) == []


def test_a_trial_that_gains_nothing_withdraws_its_cause():
    julia = seen("julia", 1e6, site(0.64, "^", ["^ math.jl"]))
    assert causes(julia)[0].gain is None
    assert causes(replace(julia, experiments=tried(("slow-operation", 4.5))))[0].gain == 4.5
    assert codes(replace(julia, experiments=tried(("slow-operation", 1.05)))) == []


def test_a_lines_time_is_not_given_to_two_causes():
    julia = seen("julia", 1e6, site(0.64, "^", ["^ math.jl"]))
    assert len(codes(replace(julia, experiments=tried(("repeated-work", 1.3))))) == 2
    assert codes(replace(julia, experiments=tried(("repeated-work", 9)))) == ["repeated-work"]


@pytest.mark.parametrize(
    ("unchecked", "simd", "expected"),
    [(1.05, 1.1, []), (3, 3.1, ["bounds-checks"]), (1.0, 6, ["not-vectorised"])],
)
def test_loops_get_only_the_advice_that_was_measured_to_help(unchecked, simd, expected):
    trials = tried(("bounds-checks", unchecked), ("not-vectorised", simd))
    assert codes(seen("julia", 1e6, site(1, "+"), experiments=trials)) == expected


def test_the_side_that_is_ahead_is_told_only_of_a_large_gain():
    def leader(gain):
        return seen("julia", 1e6, site(1, "+"), experiments=tried(("bounds-checks", gain)))

    assert codes(leader(1.35), seen("python", 5e6)) == []
    assert codes(leader(3), seen("python", 5e6)) == ["bounds-checks"]


def test_slices_of_a_sparse_matrix_are_not_told_to_use_views():
    facts = {"allocated_bytes": 2e6, "allocations": 600, "allocated_types": {"Array": 600}}
    slicing = site(0.9, "getindex", ["getindex sparsevector.jl"], **facts)
    (cause,) = causes(seen("julia", 1e6, slicing))
    assert cause.code == "temporaries"
    assert "nzrange" in cause.remedy
    assert "view" not in cause.remedy


def test_allocating_the_answer_is_no_temporary():
    filling = site(1, "materialize", allocated_bytes=8e5, allocated_types={"Array": 1})
    assert codes(seen("julia", 1e5, filling, output_bytes=800_000)) == []
    assert codes(seen("julia", 1e5, filling, output_bytes=8)) == ["temporaries"]


def test_dispatch_names_where_the_unknown_type_comes_from():
    boxing = site(0.9, "run-time dispatch", ["ijl_apply_generic gf.c"], allocations=40_000)
    made = Experiments(origins=[TypeOrigin("/code/g", 2, "the field `x` of `Bob`")])
    (cause,) = causes(seen("julia", 1e6, boxing, experiments=made))
    assert (cause.code, cause.file, cause.line) == ("dispatch", "/code/g", 2)
    assert "the field `x` of `Bob`, so calls at f:5" in cause.message


def looping(share, line=5, type_name="int"):
    operands = (Operand("x", type_name),)
    return site(share, "+", line=line, operands=operands, executions=1e4, interpreter_share=share)


def test_a_cause_on_two_lines_gives_each_its_own_share():
    (cause,) = causes(seen("python", 1e6, looping(0.52), looping(0.48, line=7)))
    assert "(52% at f:5, 48% at f:7)" in cause.evidence


@pytest.mark.parametrize(
    ("type_name", "advice"),
    [("int", "whole arrays"), ("jaxlib._jax.ArrayImpl", "jax.jit"), ("pandas.Series", "pandas'")],
)
def test_advice_that_was_not_run_fits_the_framework_and_never_names_numba(type_name, advice):
    (cause,) = causes(seen("python", 1e6, looping(1, type_name=type_name)))
    assert advice in cause.remedy
    assert "njit" not in cause.remedy
    assert cause.gain is None


def test_an_edit_that_was_refused_is_told_and_not_advised():
    refused = Remedy("interpreter", "/code/f", 3, "Use `@njit`.", refusal="it overflows.")
    (cause,) = causes(seen("python", 1e6, looping(1), experiments=Experiments([refused])))
    assert cause.evidence.endswith("An edit at f:3 was tried and dropped, since it overflows.")
    assert "njit" not in cause.remedy


def test_a_measured_remedy_is_a_cause_even_where_the_profile_shows_none():
    (cause,) = causes(seen("julia", 1e6, site(1, "+"), experiments=tried(("repeated-work", 3))))
    assert (cause.code, cause.gain, cause.remedy) == ("repeated-work", 3, "Edit it.")


def test_strings_are_not_temporaries_and_length_is_named():
    types = {"String": 9000, "GenericMemory": 18_000}
    facts = {"allocated_bytes": 3e6, "allocations": 27_000, "allocated_types": types}
    reading = site(0.6, "iterate", ["iterate io.jl"], line=3, **facts)
    assert codes(seen("julia", 1e6, reading)) == ["strings"]
    counting = site(0.4, "length", ["length string.jl", "length_continued string.jl"], line=4)
    (cause,) = causes(seen("julia", 1e6, reading, counting))
    assert (cause.code, cause.line) == ("strings", 4)
    assert "only for ASCII" in cause.remedy


def test_arrays_in_numbas_loop_are_found_through_its_helpers():
    source = (
        "from numba import njit\n@njit\ndef gap(a, b):\n    return (a - b).sum()\n"
        "@njit\ndef f(p):\n    out = p * 2\n    for a in p:\n        out += gap(a, a)\n"
    )
    facts = {"arrays": ["/code/f:4", "/code/f:7"], "allocations": 10**6}
    profile = Profile((site(1, "f", line=6),), compiler="numba", compiled=facts)
    trees = {"/code/f": parse_python(source, "/code/f")}
    (cause,) = causes(ProfiledVariant("numba", "python", 1e6, profile, trees))
    assert (cause.code, cause.line) == ("temporaries", 4)
    assert cause.evidence.startswith("That takes nearly all of its 1.00 ms")


def test_call_overhead_needs_calls_that_stay_as_slow_on_tiny_arrays():
    call = site(1, "np.dot", target="numpy.dot", operands=(LARGE,), executions=100)

    def with_tiny(time_ns):
        tiny = TinyRun(4, time_ns, Profile((replace(call, operands=()),)))
        return seen("python", 5e5, call, experiments=Experiments(tiny=tiny))

    assert codes(with_tiny(4e5)) == ["call-overhead"]
    assert codes(with_tiny(5e4)) == []


@pytest.mark.parametrize(("time_ns", "bound"), [(1.1e6, True), (5e6, False), (1e4, False)])
def test_only_a_time_near_that_of_moving_the_bytes_is_memory_bound(time_ns, bound):
    measured = Experiments(bandwidth_bytes_per_ns=10)
    variant = seen("julia", time_ns, site(1, "+"), input_bytes=10**7, experiments=measured)
    assert codes(variant) == ["memory-bound"] * bound


def closing(julia_ns, **explained):
    python = VariantResult("numpy", "python", "", time_ns=1e6, unexplained_share=1)
    julia = VariantResult("loop", "julia", "", time_ns=julia_ns, **explained)
    machine = Machine("", "", "", "", 1, 1, "", "")
    head = ("", "", machine, datetime.now(UTC), "", {}, "forward", "cpu", "float64", 1, "numpy")
    return explanation_of(Comparison(*head, (python, julia), provisional=True))


def test_the_closing_sentence_says_who_is_ahead_why_and_what_to_try():
    cause = Cause("slow-operation", "f.jl", 9, "At f.jl:9 `^` is slow.", "", "Use `sqrt`.", 4.5)
    assert closing(2e6, causes=(cause,), unexplained_share=0.2) == (
        "numpy looks 2.00× faster than loop, mainly because at f.jl:9 `^` is slow; try this first: "
        "use `sqrt`, for a measured gain of 4.5×, enough to put it ahead."
    )


def test_without_a_cause_the_closing_sentence_says_so_and_points_at_the_hottest_line():
    profile = (ProfileLine("f.jl", 3, "sort(x)", 0.9, callee="sort"),)
    said = closing(3e6, profile=profile, unexplained_share=1)
    assert said.startswith("numpy is 3.00× faster") and "no cause" in said
    assert "`sort` at f.jl:3" in said


def filling(collection_share, allocated=4e6, **experiments):
    line = site(1 - collection_share, "materialize", allocated_bytes=allocated)
    profile, tried = Profile((line,), collection_share), Experiments(**experiments)
    return ProfiledVariant("julia", "julia", 4e5, profile, output_bytes=4e6, experiments=tried)


def test_answers_that_wait_for_the_collector_are_a_cause_only_where_that_was_seen_to_cost():
    quick = seen("python", 1.8e5)
    assert codes(filling(0.7), quick) == ["collection"]
    (cause,) = causes(filling(0.05, reusing_ns=1.9e5), quick)
    assert (cause.code, cause.gain) == ("collection", None) and "190 µs" in cause.evidence
    assert codes(filling(0.05, reusing_ns=3.6e5), quick) == []
    assert codes(filling(0.7), seen("python", 4e5)) == []
    assert "collection" not in codes(filling(0.7, allocated=12e6), quick)


def test_a_routine_is_a_slower_kernel_only_in_a_wide_gap_that_it_alone_could_make():
    def python(share):
        sort = site(share, "np.argsort", target="numpy.argsort", operands=(LARGE,), executions=1)
        return seen("python", 5e5, sort)

    (cause,) = causes(python(0.62), seen("julia", 2.4e5))
    assert cause.code == "slower-kernel" and "`np.argsort`" in cause.message
    assert codes(python(0.4), seen("julia", 2.4e5)) == []
    assert codes(python(0.9), seen("julia", 3e5)) == []


def test_a_loop_is_a_slower_kernel_only_beside_a_librarys():
    loop = seen("julia", 9e6, site(1, "+"))
    kernel = site(0.9, "conv2d", target="torch.conv2d", operands=(LARGE,), executions=1)
    (cause,) = causes(loop, seen("python", 3e6, kernel))
    assert cause.code == "slower-kernel" and "`conv2d`" in cause.message
    assert codes(loop, seen("julia", 3e6, site(1, "+"))) == []
    powers = seen("julia", 9e6, site(0.6, "+"), site(0.4, "^", ["^ math.jl"], line=6))
    assert codes(powers, seen("python", 3e6, kernel)) == ["slow-operation"]


@pytest.mark.parametrize(
    ("steps", "shape", "expected"),
    [(2600, (4,), "interpreter"), (2600, (9000,), "slower-kernel"), (30, (4,), "slower-kernel")],
)
def test_a_solver_that_calls_back_often_on_few_numbers_is_the_interpreter(steps, shape, expected):
    solver = site(0.95, "solve_ivp", ["solve_ivp ivp.py"], target="scipy.solve_ivp", executions=1)
    state = Operand("u", "numpy.ndarray", "float64", shape)
    slope = site(
        0.002, "[]", line=2, executions=steps, operands=(state,), callers=(("/code/f", 5),)
    )
    assert codes(seen("python", 2e7, solver, slope), seen("julia", 4e5)) == [expected]


def test_a_recursion_is_not_called_a_loop():
    text = "def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)\n"
    line = site(1, "-", line=2, executions=20_000, interpreter_share=1)
    python = seen("python", 1e6, line, trees={"/code/f": parse_python(text, "/code/f")})
    (cause,) = causes(python, seen("julia", 4e4))
    assert cause.code == "interpreter" and "recursion" in cause.message


@pytest.mark.parametrize(("in_exp", "unexplained"), [(0.15, 0.2), (0.04, 1)])
def test_a_broadcast_that_waits_for_a_maths_function_is_all_scalar_math(in_exp, unexplained):
    loop = ("materialize broadcast.jl", "copyto! broadcast.jl")
    julia = seen(
        "julia",
        9e6,
        site(in_exp, "sigmoid", [*loop, "exp_fast exp.jl"]),
        site(0.8 - in_exp, "materialize", [*loop, "setindex! array.jl"]),
        site(0.2, "sum", ["mapreduce_impl reduce.jl", "+ float.jl"]),
    )
    found, left = causes_of(matchup_of(julia, [julia, seen("python", 1e6)]))
    assert left == pytest.approx(unexplained)
    assert [cause.code for cause in found] == ["scalar-math"] * (unexplained < 1)


@pytest.mark.parametrize("frame", ["erff libopenlibm.so", "erf libm.so.6", "erf libopenlibm.dylib"])
def test_a_function_of_the_c_maths_library_is_scalar_math(frame):
    julia = seen("julia", 9e6, site(0.5, "erf", [frame]), site(0.5, "*", line=6))
    (cause,) = causes(julia, seen("python", 1e6))
    assert cause.code == "scalar-math" and "`erf`" in cause.message


def test_a_deep_stack_that_lacks_its_middle_is_still_of_the_same_loop():
    outer = [f"wrapper{depth} softmax.jl" for depth in range(12)]
    waiting = Chain((*outer, "_mapreducedim! reducedim.jl", "+ float.jl"), 0.8)
    computing = Chain((*outer, "mapreduce_impl reduce.jl", "exp_fast exp.jl"), 0.2)
    julia = seen("julia", 9e6, replace(site(1, "logsoftmax"), chains=(waiting, computing)))
    found, left = causes_of(matchup_of(julia, [julia, seen("python", 1e6)]))
    assert ([cause.code for cause in found], left) == (["scalar-math"], pytest.approx(0))


def test_a_loop_inside_a_julia_routine_is_that_routines_and_a_broadcast_is_the_users_own():
    rival = seen("python", 1e6)
    routine = site(1, "maximum", ["maximum reducedim.jl", "_mapreducedim! reducedim.jl"])
    (cause,) = causes(seen("julia", 9e6, routine), rival)
    assert cause.code == "slower-kernel" and "`maximum`" in cause.message
    own = site(1, "materialize", ["materialize broadcast.jl", "copyto! broadcast.jl"])
    assert codes(seen("julia", 9e6, own), rival) == []


@pytest.mark.parametrize(("caller", "unexplained"), [(5, 0), (9, 1)])
def test_a_broadcast_waits_for_the_maths_in_a_function_of_the_users_too(caller, unexplained):
    loop = site(0.8, "materialize", ["materialize broadcast.jl", "copyto! broadcast.jl"])
    body = site(0.2, "exp", ["exp exp.jl"], line=2, callers=(("/code/f", caller),))
    julia = seen("julia", 8e6, loop, body)
    left = causes_of(matchup_of(julia, [julia, seen("python", 1.4e6)]))[1]
    assert left == pytest.approx(unexplained)
