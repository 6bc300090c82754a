"""Scripts that time themselves, from the command line to what is published."""

import json

import pytest

import xbench as library

PYTHON = """
import sys, time, timeit
import numpy as np
n = int(sys.argv[1])
def spread(points): return np.abs(points - points.mean(axis=0)).sum()
def blend(out, a): out = 2 * a
points, a, out, heat = np.random.rand(n, 3), np.random.rand(n), np.zeros(n), np.random.rand(40)
start = time.time()
spread(points)
print(time.time() - start)
timeit.timeit("blend(out, a)", globals=globals(), number=10**12)
start = time.time()
for _ in range(5):
    heat[1:] += heat[:-1] / 2
print(time.time() - start)
"""
JULIA = """
using BenchmarkTools
n = parse(Int, ARGS[1])
spread(points) = sum(abs, points .- sum(points; dims = 2) ./ size(points, 2))
blend!(out, a) = out .= 2 .* a
points, a, out, heat = rand(3, 10), rand(n), zeros(n), rand(40)
@btime blend!($out, $a) seconds = 1000 samples = 10^9
@time spread(points)
@time for _ in 1:5
    heat[2:end] .+= heat[1:end-1] ./ 2
end
"""
SLOW = """
import timeit
def total(n):
    s = 0.0
    for i in range(n):
        s += i * 0.5
    return s
print(timeit.timeit(lambda: total(3000), number=10**12))
"""


def test_sites_are_measured_on_the_baselines_data_and_the_scripts_claim_is_judged(xbench, write):
    write("a.py", PYTHON)
    write("b.jl", JULIA)
    options = ["--quick", "--json", "--julia-host", "plain"]
    done = xbench("compare", "a.py", "b.jl", "--input", "n=500", *options)
    assert done.returncode == 1, done.stderr
    spread, blend, loop = json.loads(done.stdout)["comparisons"]
    julia = spread["variants"][1]
    assert spread["mode"] == "forward" and spread["checked"] and julia["ratio"]
    assert julia["site"] == {"file": "b.jl", "line": 7, "text": "spread(points)"}
    assert julia["own_time_ns"] > 20 * julia["time_ns"]
    assert "different-inputs" in [finding["code"] for finding in julia["findings"]]
    assert "`@time` at b.jl:7 is 9" in spread["summary"] and "% compiling" in spread["summary"]
    assert [variant["ratio"] for variant in blend["variants"]] == [None, None]
    assert "leaves `out` as it was" in blend["variants"][0]["reason"]
    assert loop["checked"] and [variant["status"] for variant in loop["variants"]] == ["ok", "ok"]


GARBAGE = """
function rod(heat)
    before = Base.gc_time_ns()
    began = time()
    for step in 1:200
        heat[2:end-1] .+= 0.25 .* (heat[3:end] .- 2 .* heat[2:end-1] .+ heat[1:end-2])
    end
    took = time() - began
    collecting = Base.gc_time_ns() - before
    GC.gc()
    before = Base.gc_time_ns()
    GC.gc()
    write("share_of_a_full_one", string(collecting / (Base.gc_time_ns() - before)))
end
rod(ones(5000))
"""


def test_the_workers_own_garbage_is_not_collected_on_a_scripts_clock(compare, write, tmp_path):
    write("rod.jl", GARBAGE)
    compare("rod.jl")
    assert float((tmp_path / "share_of_a_full_one").read_text()) < 0.6


def test_a_function_loads_without_its_harness_and_a_whole_harness_is_a_finding(compare, write):
    write("a.py", PYTHON)
    write("b.jl", JULIA)
    words = ["--input", "points=uniform(1,1)", "--py-args", "9", "--jl-args", "9"]
    named = compare("a.py:spread", "b.jl:spread", *words)
    assert [variant["status"] for variant in named.values()] == ["ok", "ok"]
    write("c.py", SLOW.replace("10**12", "1").replace("print", ""))
    (whole,) = compare("c.py", "--mode", "script").values()
    assert whole["comparison"]["mode"] == "script" and whole["codes"] == ["timed-harness"]


def test_the_library_explains_a_site_and_its_claim_is_published(xbench, write, tmp_path):
    scripts = [str(write(name, SLOW)) for name in ("a.py", "b.py")]
    result = library.explain(*scripts, quick=True)
    (comparison,) = result.comparisons
    variant = result.to_dict()["comparisons"][0]["variants"][0]
    assert variant["profile"][0]["line"] in (4, 5)
    assert variant["own_time_ns"] == pytest.approx(variant["time_ns"], rel=9)
    claim = "own timers make"
    assert claim in comparison.summary and claim in xbench("report", "-").stdout
    assert xbench("site", "public").returncode == 0
    assert any(claim in page.read_text("utf-8") for page in tmp_path.glob("public/**/*.html"))
