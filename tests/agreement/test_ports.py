"""Ports as people write them, on one real worker of each language.

A right one agrees, or its refusal names the flag under which it does. A wrong one is refused under
every convention. `a` is a square matrix, `p` a tall one, `x` a vector and `k` small integers.
"""

import random
import re
from dataclasses import replace

import pytest

from xbench.agreement.check import check_first_outputs
from xbench.agreement.state import CaseState
from xbench.agreement.untimed import UntimedWorkers
from xbench.pipeline.first_calls import call_first, enter
from xbench.runtimes.machine import usable_cores
from xbench.runtimes.registry import runtime_for
from xbench.spec.cases import build_cases
from xbench.spec.options import Options
from xbench.timing.pool import WorkerPool

INPUTS = {
    "a": "normal(8,8)",
    "p": "uniform(40,3)",
    "x": "uniform(60)",
    "k": "integers(200,low=0,high=12)",
}
PYTHON = """
import collections, scipy.linalg as sl
def logistic(v, n):
    return [v := 3.9 * v * (1 - v) for _ in range(n)]
def lone(k): return [np.flatnonzero(k == v).tolist() for v in range(4)]
"""
JULIA = """
using LinearAlgebra
logistic(v, n, r = 3.9) = [v = r * (v - v * v) for _ in 1:n]
counts(k) = [count(==(v), k) for v in unique(k)]
"""
EVERY = "index-base,transpose,order,sign"

RIGHT = [
    ("np.linalg.svd(a)", "svd(a)", None),
    ("np.linalg.svd(p, full_matrices=False)", "svd(p)", None),
    ("np.linalg.eig(a)", "eigen(a)", None),
    ("np.linalg.eigh(a + a.T)", "eigen(Symmetric(a + a'))", None),
    ("np.linalg.qr(p)", "qr(p)", None),
    ("sl.qr(p)", "qr(p)", None),
    ("np.linalg.qr(p, mode='r')", "qr(p)", None),
    ("sl.qr(p, mode='economic', pivoting=True)", "qr(p, ColumnNorm())", None),
    ("np.linalg.qr(p).Q", "qr(p).Q", None),
    ("sl.lu(a)", "lu(a)", None),
    ("sl.lu(p, permute_l=True)", "lu(p)", None),
    ("sl.lu_factor(a)", "lu(a)", None),
    ("np.linalg.cholesky(p.T @ p)", "cholesky(p'p)", None),
    ("sl.cholesky(p.T @ p)", "cholesky(p'p)", None),
    ("sl.schur(a)", "schur(a)", None),
    ("sl.schur(a, sort='lhp')[:2]", "F = schur(a); ordschur(F, real.(F.values) .> 0)", None),
    ("sl.schur(np.triu(a, -1), 'complex')", "schur(complex(triu(a, -1)))", None),
    ("sl.hessenberg(a, calc_q=True)", "hessenberg(a)", None),
    ("sl.ldl(a + a.T, lower=False)", "bunchkaufman(Symmetric(a + a'))", None),
    ("p.sum(axis=0)", "sum(p; dims=1)", None),
    ("p.max(axis=1, keepdims=True)", "maximum.(eachrow(p))", None),
    ("x @ x", "reshape(x, 1, :) * x", None),
    ("(x.min(), x.max())", "[minimum(x) maximum(x)]", None),
    ("np.argsort(x)", "sortperm(x)", "index-base"),
    ("(x.max(), x.argmax())", "findmax(x)", "index-base"),
    ("np.argwhere(a > 1)", "findall(a .> 1)", "index-base,order"),
    ("[(i, v) for i, v in enumerate(x)]", "collect(enumerate(x))", "index-base"),
    ("dict(enumerate(x))", "Dict(pairs(x))", "index-base"),
    ("lone(k)", "[findall(==(v), k) for v in 3:-1:0]", "index-base,order"),
    ("p - p.mean(0)", "permutedims(p .- sum(p; dims=1) / 40)", "transpose"),
    ("np.unique(k)", "unique(k)", "order"),
    ("np.unique(k, return_counts=True)", "(unique(k), counts(k))", "order"),
    ("sorted({f'w{v}' for v in k})", "unique(string.('w', k))", "order"),
    ("[(str(v), (k == v).sum()) for v in set(k)]", "string.(unique(k)) .=> counts(k)", "order"),
    ("np.linalg.eigvals(a)", "eigvals(a)", "order"),
    ("np.linalg.eigh(p.T @ p)[1]", "svd(p).V .* [1 -1 1]", "order,sign"),
    ("np.linalg.svd(a)", "F = svd(a); (-F.U, F.S, -F.V)", "transpose,sign"),
]
WRONG = [
    ("np.linalg.svd(a)", "svd(a')"),
    ("np.linalg.svd(a)", "F = svd(a); (-F.U, F.S, F.Vt)"),
    ("np.linalg.eig(a)", "eigen(permutedims(a))"),
    ("np.linalg.eigh(a + a.T)", "w, v = eigen(a + a'); (reverse(w), v)"),
    ("np.linalg.eigh(a + a.T)", "w, v = eigen(a + a'); (-w, v)"),
    ("sl.lu(a)", "lu(a, NoPivot())"),
    ("sl.schur(a)", "schur(a + 1e-6I)"),
    ("sl.hessenberg(a, calc_q=True)", "schur(a)"),
    ("(sl.schur(a)[0] / 4, sl.schur(a)[1] * 2)", "schur(a)"),
    ("np.linalg.cholesky(p.T @ p)", "cholesky(p'p + 1e-6I)"),
    ("a.sum(axis=0)", "sum(a; dims=2)"),
    ("x.argmax()", "argmax(x) - 2"),
    ("x.sum()", "-sum(x)"),
    ("x - 0.5", "abs.(x .- 0.5)"),
    ("x", "x .+ 1"),
    ("p", "reshape(permutedims(p), 40, 3)"),
    ("np.unique(k)", "unique(k)[2:end]"),
    ("np.unique(k, return_counts=True)", "(sort(unique(k)), counts(k))"),
    ("collections.Counter(k.tolist())", "Dict(sort(unique(k)) .=> counts(k))"),
]


@pytest.fixture(scope="module")
def refusal(tmp_path_factory):
    """Why the second side is refused, or None if it was checked and agrees."""
    rng = random.Random(0)
    with WorkerPool(runtime_for, rng) as pool, WorkerPool(runtime_for, rng) as untimed:
        helper = UntimedWorkers(untimed)

        def judged(py, jl, up_to=None, julia_first=False):
            code = {"py": py, "jl": jl, "py_setup": PYTHON, "jl_setup": JULIA}
            options = Options(**code, inputs=INPUTS, up_to=up_to, julia_host="plain")
            (case,) = build_cases([], options)
            # Variants of one name share a process.
            sides = [replace(variant, name=variant.language) for variant in case.variants]
            sides = sides[::-1] if julia_first else sides
            case = replace(case, variants=tuple(sides), reference=sides[0], baseline=sides[0].name)
            state = CaseState(case, folder=tmp_path_factory.mktemp("port"))
            entered = enter(state, pool, helper)
            call_first(state, entered, usable_cores())
            check_first_outputs(state, entered, helper)
            reference, other = state.compared
            assert reference.status == "ok", reference.reason
            assert other.status in ("ok", "wrong-output") and state.checked, other.reason
            return other.reason

        yield judged


def flag_in(reason):
    return (match := re.search(r"pass --up-to (\S+)\.", reason)) and match[1]


@pytest.mark.parametrize(("py", "jl", "flag"), RIGHT)
def test_a_right_port_agrees_or_is_told_the_flag_that_makes_it(refusal, py, jl, flag):
    if flag:
        assert flag_in(reason := refusal(py, jl)) == flag, reason
    assert refusal(py, jl, flag) is None


@pytest.mark.parametrize(("py", "jl", "flag"), [RIGHT[2], RIGHT[11], RIGHT[19], RIGHT[21]])
def test_julia_may_be_the_reference(refusal, py, jl, flag):
    assert refusal(py, jl, flag, julia_first=True) is None


@pytest.mark.parametrize(("py", "jl"), WRONG)
def test_a_wrong_port_is_refused_under_every_convention(refusal, py, jl):
    assert not flag_in(refusal(py, jl))
    assert refusal(py, jl, EVERY)


def test_a_refusal_keeps_the_conventions_that_were_given_in_its_flag(refusal):
    reason = refusal("np.argwhere(a > 1)", "findall(a .> 1)", "order")
    assert flag_in(reason) == "index-base,order"


@pytest.mark.parametrize(
    ("py", "jl", "chaotic"),
    [
        ("logistic(x[0], 200)[-1]", "logistic(x[1], 200)[end]", True),
        ("logistic(x[0], 200)", "logistic(x[1], 200)", True),
        ("logistic(0.3, 200)", "logistic(0.3, 200)", True),
        ("logistic(x[0], 200)", "logistic(x[1], 200, 3.8)", False),
        ("x.sum()", "sum(x) + 1e-7", False),
    ],
)
def test_chaos_is_named_where_it_is_the_cause(refusal, py, jl, chaotic):
    assert ("chaotic" in refusal(py, jl)) == chaotic
