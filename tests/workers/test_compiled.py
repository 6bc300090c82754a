"""Compiled code is handed on from a variant's first process to its later ones."""

import os
import random
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from scripted import case
from xbench.measure.pool import WorkerPool
from xbench.model.cases import Function, Policies, Variant
from xbench.model.protocol import Bind, Call, KeepCompiled, TimeSlice
from xbench.runtimes import compiled
from xbench.runtimes.julia.hosting import LOCATOR
from xbench.runtimes.registry import runtime_for
from xbench.worker import values

IN_JULIACALL = pytest.mark.julia_packages("PythonCall", "BenchmarkTools")
SLOW_TO_COMPILE = """
include("factor.jl")
@generated function f(x)
    Libc.systemsleep(1.1)
    :(FACTOR * sum(x))
end
"""
NUMBA = """
import numba
@numba.njit
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)
@numba.njit
def total(x):
    return x.sum()
def f(x):
    return total(x) + depth(3) + 100 * sum(total.stats.cache_hits.values())
"""


@pytest.fixture
def packages(tmp_path, monkeypatch):
    folder = tmp_path / "packages"
    monkeypatch.setattr("xbench.measure.pool.packages_folder", lambda: folder)
    monkeypatch.setattr(compiled, "packages_folder", lambda: folder)
    return folder


def process(file, caches, host="plain"):
    """What a fresh process makes of its first call."""
    language = "julia" if file.suffix == ".jl" else "python"
    variant = Variant("v", language, Function("f", file))
    with WorkerPool(runtime_for, random.Random(0), caches=caches) as pool:
        pooled = pool.ready(case(policies=Policies(julia_host=host)), variant)
        cold, ask = pooled.cache.use(), pooled.worker.request
        ask(Bind("f", ["x"], [values.write(np.ones(4), str(file.with_name("x")))]))
        reply = ask(Call(save=str(file.with_name("output"))))
        ask(TimeSlice(1))
        ask(KeepCompiled())
        value, call_s = values.read(reply.output), reply.wall_ns / 1e9
        return SimpleNamespace(cold=cold, value=value, call_s=call_s, building_s=pool.building_s)


@pytest.mark.parametrize("host", ["plain", pytest.param("juliacall", marks=IN_JULIACALL)])
def test_only_the_first_julia_process_compiles_and_an_edit_is_seen(tmp_path, packages, host):
    file = tmp_path / "f.jl"
    file.write_text(SLOW_TO_COMPILE)
    for factor in (2, 3):
        (tmp_path / "factor.jl").write_text(f"const FACTOR = {factor}")
        caches = compiled.CompileCaches(tmp_path / f"batch{factor}")
        first, second = process(file, caches, host), process(file, caches, host)
        assert (first.cold, second.cold) == (True, False)
        assert first.value == second.value == 4 * factor
        assert first.call_s > 1.1 > second.call_s
        assert first.building_s == 0 and second.building_s > 1.1
    again = process(file, compiled.CompileCaches(tmp_path / "another batch"), host)
    assert again.cold and again.call_s > 1.1


def test_a_file_that_works_at_its_top_level_is_loaded_by_every_process(tmp_path, packages):
    file = tmp_path / "f.jl"
    file.write_text(SLOW_TO_COMPILE)
    (tmp_path / "factor.jl").write_text("const FACTOR = getpid()")
    caches = compiled.CompileCaches(tmp_path / "batch")
    first, second = process(file, caches), process(file, caches)
    assert second.cold and first.value != second.value


def test_numba_loads_what_the_first_process_compiled_unless_it_recurses(tmp_path):
    pytest.importorskip("numba")
    file = tmp_path / "f.py"
    file.write_text(NUMBA)
    caches = compiled.CompileCaches(tmp_path / "batch")
    assert [process(file, caches).value for _ in range(2)] == [7, 107]
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize("bound", [{"most": 2}, {"most_bytes": 250}])
def test_the_packages_used_longest_ago_go_first(packages, bound):
    for name, used in {"XBenchB": 1, "XBenchA": 3, "XBenchC": 2, "theirs": 0}.items():
        (packages / name).mkdir(parents=True)
        (packages / name / "used").write_bytes(bytes(100))
        os.utime(packages / name / "used", (used, used))
    compiled.prune_packages(**bound)
    assert {folder.name for folder in packages.iterdir()} == {"XBenchA", "XBenchC", "theirs"}


def test_juliacall_is_told_where_the_library_is_and_other_questions_reach_julia(tmp_path):
    (tmp_path / "julia").symlink_to(shutil.which("echo"))
    known = {"XBENCH_LIBJULIA": "lib", "XBENCH_BINDIR": str(tmp_path)}

    def asked(code):
        return subprocess.check_output([LOCATOR, "-e", code], env=known, text=True)

    assert asked('print(Libdl.dlpath("libjulia"))') == f"lib\0{tmp_path}"
    assert asked("VERSION").endswith("VERSION\n")
