"""Each kind of unfair comparison, on real workers in both languages."""

import pytest

PYTHON = """
import functools, itertools, threading, zlib
import numpy as np

def energy(x): return np.sum(np.sin(x) ** 2)
def narrowed(x): return float(np.sum(np.sin(x.astype("f4")) ** 2))
def overwrites(x): return np.sum(np.square(np.sin(x, out=x)))
def constant(x, kept=[]):
    kept += [] if kept else [energy(x)]
    return kept[0]
def by_value(x, kept={}):
    if x[0] not in kept:
        kept[x[0]] = [energy(x) for _ in range(20)][0]
    return kept[x[0]]
def wears_out(x, count=itertools.count()): return energy(x) + (next(count) > 3)
def lucky(x, first=[]):
    first += [] if first else [x[0]]
    return energy(x) if x[0] == first[0] else 0.5
def piles_up(x, pile=[]):
    pile += [0.5] * 3000
    max(pile)
    return energy(x)
def threaded(x):
    helper = threading.Thread(target=zlib.crc32, args=(bytes(5_000_000),))
    helper.start(); helper.join()
    return energy(x)
def compiles(x):
    import numba
    return numba.njit(lambda v: v)(energy(x))

def backwards(x): return x[::-1].copy()
def viewed(x): return x[::-1]
def generated(x): return (v for v in x[::-1])
def fresh_view(x): return (x + 0)[::-1]

def triangle(n): return sum(i for i in range(n + 1))
remembered = functools.cache(triangle)
"""
JULIA = """
energy(x) = sum(v -> sin(v)^2, x)
narrowed(x) = Float64(sum(v -> sin(Float32(v))^2, x))
overwrites(x) = sum(abs2, x .= sin.(x))
const KEPT = IdDict{Any,Float64}()
constant(x) = get!(() -> energy(x), KEPT, x)
const BY_VALUE = Dict{Float64,Float64}()
by_value(x) = get!(() -> [energy(x) for _ in 1:20][1], BY_VALUE, x[1])
const PILE = Float64[]
piles_up(x) = energy(x) + 0 * maximum(append!(PILE, zeros(30_000)))
compiles(x) = Base.invokelatest(@eval(v -> v), energy(x))
function boxed(x)
    total = 0.0
    foreach(v -> total += sin(v)^2, x)
    return total::Float64
end
kind = Ref{Any}(energy)
barrier(x) = kind[](x)

function parsed(x)
    total = 0.0
    for line in eachline(IOBuffer(join(x, '\\n')))
        total += parse(Float64, line)^2
    end
    return total
end

viewed(x) = @view x[end:-1:1]
generated(x) = (v for v in Iterators.reverse(x))
fresh_view(x) = @view (x .+ 0)[end:-1:1]

function triangle(n)
    total = 0
    for i in 1:n
        total += i
    end
    return total
end
"""
X = ("--input", "x=uniform(5000)")


@pytest.fixture(autouse=True)
def _files(write):
    write("k.py", PYTHON)
    write("k.jl", JULIA)


def codes(found):
    return {name: variant["codes"] for name, variant in found.items()}


def test_honest_code_gets_a_ratio_and_no_finding(compare):
    found = compare("k.py:energy", "k.jl:energy", "k.jl:barrier", *X, host="auto")
    assert all(variant["ratio"] and not variant["codes"] for variant in found.values())


def test_reading_lines_is_not_type_unstable(compare):
    assert "type-unstable" not in compare("k.jl:parsed", *X)["k.jl:parsed"]["codes"]


@pytest.mark.parametrize("file", ["k.py", "k.jl"])
def test_precision_mutation_and_caches_are_caught(compare, file):
    expected = {
        "k.py:energy": [],
        f"{file}:narrowed": ["dtype-differs"],
        f"{file}:overwrites": ["mutates-input"],
        f"{file}:constant": ["no-work"],
        f"{file}:by_value": ["no-work"],
    }
    found = compare(*expected, *X)
    assert codes(found) == expected
    assert {variant["status"] for variant in found.values()} == {"ok"}
    assert [bool(variant["ratio"]) for variant in found.values()] == [True] * 3 + [False] * 2


def test_a_cached_baseline_is_blamed_and_not_its_honest_rival(compare):
    found = compare("k.py:constant", "k.py:energy", *X)
    assert codes(found) == {"k.py:constant": ["no-work"], "k.py:energy": []}


def test_an_answer_is_checked_again_after_timing_and_on_second_inputs(compare):
    found = compare("k.py:energy", "k.py:wears_out", "k.py:lucky", *X, exits=1)
    assert found["k.py:wears_out"]["reason"].startswith("after timing")
    assert found["k.py:lucky"]["reason"].startswith("on a second set of inputs")
    for name in ("k.py:wears_out", "k.py:lucky"):
        assert (found[name]["status"], found[name]["ratio"]) == ("wrong-output", None)


@pytest.mark.parametrize("file", ["k.py", "k.jl"])
def test_lazy_outputs_get_no_ratio_but_a_view_of_fresh_data_does(compare, file):
    lazy = {f"{file}:viewed": ["lazy-output"], f"{file}:generated": ["lazy-output"]}
    found = compare("k.py:backwards", *lazy, f"{file}:fresh_view", *X)
    assert {name: found[name]["codes"] for name in lazy} == lazy
    assert [bool(variant["ratio"]) for variant in found.values()] == [True, False, False, True]


def test_a_folded_loop_and_a_memo_on_a_number_do_no_work(compare):
    found = compare("k.py:triangle", "k.py:remembered", "k.jl:triangle", "--input", "n=100000")
    assert list(codes(found).values()) == [[], ["no-work"], ["no-work"]]


def test_what_the_runtime_does_while_timed_is_caught(compare):
    expected = {
        "k.py:threaded": "extra-threads",
        "k.jl:boxed": "type-unstable",
        "k.jl:compiles": "compiles-while-timed",
    }
    found = compare("k.py:energy", *expected, *X)
    for name, code in expected.items():
        assert code in found[name]["codes"]
        assert found[name]["ratio"]
    assert "k.jl:13" in found["k.jl:boxed"]["findings"][0]["message"]


def test_numba_compiling_on_every_call_is_caught(compare):
    pytest.importorskip("numba")
    assert (
        "compiles-while-timed"
        in compare("k.py:energy", "k.py:compiles", *X)["k.py:compiles"]["codes"]
    )


@pytest.mark.parametrize("name", ["k.py:piles_up", "k.jl:piles_up"])
def test_state_that_piles_up_is_drift(compare, name):
    assert "drift" in compare("k.py:energy", name, *X)[name]["codes"]


def test_garbage_is_in_the_headline_and_shown_apart(compare, write):
    write("g.py", "def f(x): return 99 * x.sum()")
    # Small objects that stay alive through a call are costly in either of the collector's regimes.
    write("g.jl", "f(x) = sum(box -> 99 * box[1][1], [[[v]] for v in x])")
    julia = compare("g.py:f", "g.jl:f", "--input", "x=uniform(2e5)", "--allocator", "system")[
        "g.jl:f"
    ]
    assert "gc-heavy" in julia["codes"]
    assert julia["time_ns"] > 1.3 * julia["time_without_gc_ns"]
    assert julia["policies"]["allocator"] == "system"


def test_strict_turns_a_finding_into_a_failure(compare):
    summary = compare("k.py:energy", "k.py:overwrites", *X, "--strict", exits=1)["k.py:energy"][
        "comparison"
    ]["summary"]
    assert "mutates-input" in summary


def test_a_check_may_expect_one_based_indices(compare, write):
    write("i.py", "def f(x): return x.argmax()\ndef shifted(a, e): return a - 1 == e")
    write("i.jl", "f(x) = argmax(x)")
    found = compare("i.py:f", "i.jl:f", *X, "--control", "--check", "i.py:shifted")
    assert all(variant["ratio"] for variant in found.values())


def test_valid_code_with_other_answers_can_get_a_ratio(compare, write):
    write(
        "m.py",
        """
        def near(x): return x.sum() * 1.001
        def total(x): return x.sum()
        def negated(x): return -x.sum()
        def same_size(actual, expected): return abs(actual) == abs(expected)
    """,
    )
    assert compare("m.py:total", "m.py:near", *X, "--rtol", "0.01")["m.py:near"]["ratio"]
    checked = compare(
        "m.py:total", "m.py:negated", "m.py:near", *X, "--check", "m.py:same_size", exits=1
    )
    assert [variant["status"] for variant in checked.values()] == ["ok", "ok", "wrong-output"]
    unchecked = compare("m.py:total", "m.py:negated", *X, "--check", "none")["m.py:negated"]
    assert unchecked["ratio"]
    assert not unchecked["comparison"]["checked"]
    assert "unchecked" in unchecked["comparison"]["summary"]


def test_a_lucky_answer_is_wrong_and_the_reference_that_stands_still_is_not_blamed(compare, write):
    write("d.py", "def top(k): return int(k.max())\ndef guess(k): return int(k[:12].max())")
    inputs = ("--input", "k=integers(10000,low=0,high=9)", "--seed", "9")
    found = compare("d.py:top", "d.py:guess", *inputs, exits=1)
    assert codes(found) == {"d.py:top": [], "d.py:guess": ["wrong-output"]}
    assert found["d.py:guess"]["reason"].startswith("on a second set")


def test_a_disagreement_on_nudged_numbers_is_reported(compare, write):
    write("n.py", "def half(n): return n / 2\ndef floored(n): return n // 2 + n % 2 * 7")
    found = compare("n.py:half", "n.py:floored", "--input", "n=10")["n.py:floored"]
    assert found["ratio"]
    assert any("n.py:floored disagrees" in note for note in found["comparison"]["notes"])


def test_work_put_off_is_lazy_and_a_view_that_work_has_chosen_is_not(compare, write):
    write(
        "v.py",
        """
        import numpy as np
        def copied(a): return a[np.sin(a).sum(1).argmin()].copy()
        def row(a): return a[np.sin(a).sum(1).argmin()]
        class Later:
            def __init__(self, a): self.a = a
            def __array__(self, dtype=None, copy=None): return copied(self.a)
        class Ready:
            def __init__(self, a): self.row = copied(a)
            def __array__(self, dtype=None, copy=None): return self.row
        """,
    )
    write(
        "v.jl",
        """
        best(a) = argmin(i -> sum(sin, view(a, i, :)), axes(a, 1))
        row(a) = view(a, best(a), :)
        struct Later <: AbstractVector{Float64}
            a::Matrix{Float64}
        end
        Base.size(later::Later) = (size(later.a, 2),)
        Base.getindex(later::Later, j::Int) = later.a[best(later.a), j]
        """,
    )
    expected = {name: [] for name in ("v.py:copied", "v.py:row", "v.py:Ready", "v.jl:row")}
    expected |= {name: ["lazy-output"] for name in ("v.py:Later", "v.jl:Later")}
    assert codes(compare(*expected, "--input", "a=uniform(5000,8)")) == expected


@pytest.mark.parametrize("size", [50, 2000])
def test_a_wrapper_is_lazy_by_what_each_fresh_result_costs_to_read(compare, write, size):
    write(
        "w.py",
        """
        import functools
        import numpy as np
        def plain(a): return np.sin(a)
        class Ready:
            def __init__(self, a): self.value = np.sin(a)
            def __array__(self, dtype=None, copy=None): return self.value
        @functools.cache
        def set_up(): sum(range(20_000))
        class SlowOnce(Ready):
            def __array__(self, dtype=None, copy=None):
                set_up()
                return self.value
        class Kept:
            def __init__(self, a): self.a = a
            @functools.cached_property
            def value(self):
                sum(range(20_000))
                return np.sin(self.a)
            def __array__(self, dtype=None, copy=None): return self.value
        """,
    )
    expected = {f"w.py:{name}": [] for name in ("plain", "Ready", "SlowOnce")}
    expected["w.py:Kept"] = ["lazy-output"]
    assert codes(compare(*expected, "--input", f"a=uniform({size})")) == expected


def test_a_cost_that_the_slices_miss_shows_in_a_sustained_run(compare, write):
    write(
        "s.py",
        """
        import itertools, time
        def spin(ms):
            end = time.thread_time() + ms / 1000
            while time.thread_time() < end: pass
        def steady(k): return spin(2) or k
        def flushes(k, calls=itertools.count(1)):
            return spin(1 + 1200 * (next(calls) % 400 == 0)) or k
        """,
    )
    steady, flushes = compare(
        "s.py:steady", "s.py:flushes", "--input", "k=1", "--sustain", 4
    ).values()
    assert (steady["codes"], flushes["codes"]) == ([], ["rare-cost"])
    assert steady["calls_seen"] > 100
    assert "In a long run, s.py:flushes is" in steady["comparison"]["summary"]
