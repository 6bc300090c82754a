"""`xbench compare` from the outside."""

import json
import subprocess
import sys
import venv

import pytest

X = ("--input", "x=uniform(1000)")
ALL_PACKAGES = pytest.mark.julia_packages("PythonCall", "BenchmarkTools", "Tullio")
VARIANT_KEYS = (
    "name language host timer status time_ns first_call_ns ratio ratio_ci verdict findings"
)


def test_a_real_slowdown_gets_its_verdict_and_is_stored(xbench, write):
    write(
        "a.py",
        "def once(x): return sum(range(2000))\ndef often(x): return [once(x) for _ in range(5)][0]",
    )
    done = xbench("compare", "a.py:once", "a.py:often", *X, "--precision", "30%")
    assert done.returncode == 0
    assert "× slower than a.py:once" in " ".join(done.stdout.split())
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "\x1b" not in done.stdout
    assert "1 replicate" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    shown = xbench("show").stdout
    assert "1st call" in shown and "1st call" not in done.stdout
    assert shown.splitlines()[-1] == done.stdout.splitlines()[-1]
    (comparison,) = json.loads(xbench("show", "--json").stdout)["comparisons"]
    often = comparison["variants"][1]
    assert comparison["replicates"] >= 5
    assert set(VARIANT_KEYS.split()) <= often.keys()
    assert 2.5 < often["ratio_ci"][0] < often["ratio"] < often["ratio_ci"][1] < 10
    query = "select ratio, verdict from results where variant = 'a.py:often'"
    assert json.loads(xbench("sql", query, "--json").stdout) == [
        {"ratio": often["ratio"], "verdict": "slower"}
    ]


@ALL_PACKAGES
def test_ackley_runs_in_juliacall_with_every_default_variant(compare):
    found = compare("ackley", host="auto")
    assert sorted(found) == ["julia/loop", "julia/tullio", "python/numpy", "python/torch"]
    assert all(variant["ratio"] and variant["first_call_ns"] for variant in found.values())
    assert (found["julia/loop"]["host"], found["julia/loop"]["timer"]) == (
        "juliacall",
        "benchmarktools",
    )
    assert found["python/torch"]["policies"]["torch_threads"] == 1
    assert "Tullio" in found["julia/tullio"]["software"]


@pytest.mark.julia_packages("PythonCall", "BenchmarkTools", "Libtask")
def test_juliacall_adds_no_compiling_of_libtask_itself_to_a_first_call(compare):
    task = ("rosenbrock", "--mode", "task", "--variant", "julia/libtask")
    plain, hosted = (compare(*task, host=host)["julia/libtask"] for host in ("plain", "juliacall"))
    assert hosted["first_call_ns"] < 4 * plain["first_call_ns"]  # with it, it is over ten times


def test_without_julias_packages_it_falls_back_and_says_so(compare, tmp_path):
    empty = tmp_path / "no packages"
    empty.mkdir()
    (empty / "Project.toml").touch()
    variants = [f"--variant={name}" for name in ("julia/loop", "julia/tullio", "python/numpy")]
    found = compare("ackley", *variants, host="auto", env={"XBENCH_JULIA_PROJECT": empty})
    loop, tullio = found["julia/loop"], found["julia/tullio"]
    assert (loop["status"], loop["host"], loop["timer"]) == ("ok", "plain", "loop")
    assert any("plain julia" in note for note in loop["comparison"]["notes"])
    assert tullio["status"] == "skipped"
    assert "Tullio" in tullio["reason"]


@pytest.mark.julia_packages("PythonCall")
def test_from_python_adds_the_cost_of_crossing_the_bridge(compare, write):
    write("a.py", "def f(a): return a[0] * 2")
    write("a.jl", "f(a::Matrix{Float64}) = a[1, :] .* 2")
    found = compare("a.py:f", "a.jl:f", "--input", "a=uniform(3,4)", "--from-python", host="auto")
    bridged = found["a.jl:f (from Python)"]
    assert (bridged["status"], bridged["host"]) == ("ok", "juliacall")
    assert bridged["time_without_gc_ns"] > 3 * found["a.jl:f"]["time_without_gc_ns"]


def test_a_variant_that_throws_crashes_or_hangs_leaves_the_rest_measured(compare, write):
    write(
        "a.py",
        """
        import os, sys, time
        def fine(x): return x.sum()
        def throws(x): return x[10**6]
        def crashes(x): os.abort()
        def hangs(x): time.sleep(600)
        def exits(x): sys.exit(3)
    """,
    )
    write(
        "a.jl",
        """
        throws(x) = x[10^6]
        crashes(x) = unsafe_store!(Ptr{Int}(8), 1)
        hangs(x) = while true; x[1] += 1; end
    """,
    )
    write("broken.py", "x = 1\ndef f(:\n")
    write("broken.jl", "x = 1\nf(x = \n")
    write("absent.py", "\nimport math\nimport no_such_package\n")
    write("absent.jl", "x = 1\nusing NoSuchPackage\n")
    expected = {
        "a.py:throws": ("failed", "a.py:3: IndexError"),
        "a.py:crashes": ("failed", "SIGABRT at"),
        "a.py:hangs": ("timeout", "a.py:5"),
        "a.py:exits": ("failed", "a.py:6"),
        "a.jl:throws": ("failed", "a.jl:1: BoundsError"),
        "a.jl:crashes": ("failed", "a.jl:2"),
        "a.jl:hangs": ("timeout", "--timeout"),
        "broken.py:f": ("failed", "broken.py:2"),
        "broken.jl:f": ("failed", "broken.jl:2"),
        "absent.py:f": ("failed", "absent.py:2"),
        "absent.jl:f": ("failed", "absent.jl:2"),
    }
    found = compare("a.py:fine", *expected, *X, "--timeout", "4", exits=1)
    assert found.pop("a.py:fine")["time_ns"] > 0
    for name, (status, words) in expected.items():
        assert (found[name]["status"], found[name]["ratio"]) == (status, None)
        assert words in found[name]["reason"]


def test_code_runs_in_the_users_own_python_and_julia_project(compare, write, tmp_path):
    venv.create(tmp_path / "my env", symlinks=True)
    (packages,) = (tmp_path / "my env").glob("lib/python*/site-packages")
    (packages / "mine.py").write_text("FACTOR = 3")
    write("é/helper.py", "from mine import FACTOR")
    write("é/a.py", "from helper import FACTOR\ndef f(x): return FACTOR * x")
    project = write(
        "Mine/Project.toml", 'name = "Mine"\nuuid = "0b6e1f1c-3a51-4d0a-8f3e-2c1d7a9b4e55"\n'
    )
    write("Mine/src/Mine.jl", "module Mine\nconst FACTOR = 3\nend")
    write("Mine/bench/a.jl", "using Mine\nf(x) = Mine.FACTOR .* x")
    before = project.read_bytes()
    found = compare("é/a.py:f", "Mine/bench/a.jl:f", *X, env={"VIRTUAL_ENV": tmp_path / "my env"})
    assert all(variant["ratio"] for variant in found.values())
    assert project.read_bytes() == before
    assert sorted(path.name for path in project.parent.iterdir()) == [
        "Project.toml",
        "bench",
        "src",
    ]


QUEUED = {
    "q.py": """
        import time
        busy_until = 0.0
        def launch(x):
            global busy_until
            now = time.perf_counter()
            busy_until = max(busy_until, now) + 0.002
            time.sleep(max(0, busy_until - now - 0.2))  # a full queue blocks
            return 1
        def xbench_synchronize():
            time.sleep(max(0, busy_until - time.perf_counter()))
    """,
    "q.jl": """
        const BUSY_UNTIL = Ref(0.0)
        wait_until(moment) = moment > time() && Libc.systemsleep(max(0, moment - time()))
        function launch(x)
            BUSY_UNTIL[] = max(BUSY_UNTIL[], time()) + 0.002
            wait_until(BUSY_UNTIL[] - 0.2)  # a full queue blocks
            return 1
        end
        xbench_synchronize() = wait_until(BUSY_UNTIL[])
    """,
}


def test_timeit_finds_an_asynchronous_device_slower_the_second_time(write, tmp_path):
    write("q.py", QUEUED["q.py"])
    script = "import q, timeit; print(*timeit.repeat(lambda: q.launch(0), number=90, repeat=2))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    first, second = map(float, printed.split())
    assert second > 3 * first


@pytest.mark.parametrize("file", QUEUED)
def test_xbench_finds_the_two_the_same_and_as_long_as_the_work_takes(compare, write, file):
    write(file, QUEUED[file])
    wide = ("--precision", "25%", "--tolerance", "60%", "--budget", "60")
    first, second = compare(f"{file}:launch", "--control", *X, *wide, quick=False).values()
    assert second["verdict"] == "same"
    assert 2e6 <= first["time_ns"] < 6e6
    assert first["metrics"]["latency_ns"] >= 2e6


def test_a_precompiled_file_runs_its_top_level_once_until_it_is_edited(compare, write, tmp_path):
    write("p.py", "def f(x): return 2 * x")
    write(
        "p.toml",
        """
        inputs.x = "uniform(10)"
        variants."python/f" = { file = "p.py", forward = "f" }
        variants."julia/f" = { file = "p.jl", forward = "f", precompile = true }
    """,
    )
    logs = 'open(io -> print(io, "."), joinpath(@__DIR__, "loads"), "a")'
    for factor, status in ((2, "ok"), (2, "ok"), (30, "wrong-output")):
        if factor == 30 or not (tmp_path / "p.jl").exists():
            write("p.jl", f"{logs}\nf(x) = {factor} .* x")
        found = compare("p.toml", "--baseline", "python/f", exits=status != "ok")
        assert found["julia/f"]["status"] == status
    assert (tmp_path / "loads").read_text() == ".."


def test_a_gradient_is_held_against_finite_differences(compare, write):
    write(
        "g.py",
        """
        def f(x): return (x**3).sum()
        def right(x, g): return f(x), 3 * g * x**2
        def wrong(x, g): return f(x), 2 * g * x**2
    """,
    )
    write(
        "cube.toml",
        """
        baseline = "python/wrong"
        params.n = 1000
        inputs.x = "uniform(n)"
        gradient = { wrt = ["x"], incoming = "normal()", small = { n = 5 } }
        variants."python/wrong" = { file = "g.py", forward = "f", gradient = "wrong" }
        variants."python/right" = { file = "g.py", forward = "f", gradient = "right" }
    """,
    )
    found = compare("cube.toml", "--mode", "gradient", exits=1)
    assert "finite differences" in found["python/wrong"]["reason"]
    assert [variant["status"] for variant in found.values()] == ["wrong-output", "ok"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["akley"], "Did you mean 'ackley'?"),
        (["ackley", "--variant", "julia/lop"], "Did you mean 'julia/loop'?"),
        (["ackley", "--device", "cuda"], "no CUDA device"),
        (["ackley", "--param", "n=1e12"], "of memory"),
    ],
)
def test_what_cannot_run_exits_2_and_says_why(xbench, arguments, words):
    done = xbench("compare", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_sweep_skips_what_cannot_run_and_times_only_a_first_case_cold(xbench, write):
    write("a.py", "def f(x): return x.sum()")
    sweep = ("--input", "x=uniform(n)", "--param", "n=10,20,1e12", "--device", "cpu,cuda")
    done = xbench(
        "compare",
        "a.py:f",
        "--control",
        *sweep,
        "--quick",
        "--json",
        env={"CUDA_VISIBLE_DEVICES": ""},
    )
    firsts = {
        (c["device"], c["params"]["n"]): c["variants"][0]
        for c in json.loads(done.stdout)["comparisons"]
    }
    assert done.returncode == 0
    assert [key for key, variant in firsts.items() if variant["time_ns"]] == [
        ("cpu", 10),
        ("cpu", 20),
    ]
    assert sum(variant["status"] == "skipped" for variant in firsts.values()) == 4
    assert firsts["cpu", 10]["first_call_ns"] and firsts["cpu", 10]["peak_memory_bytes"]
    assert (firsts["cpu", 20]["first_call_ns"], firsts["cpu", 20]["peak_memory_bytes"]) == (
        None,
        None,
    )


def test_the_library_does_what_the_command_does_even_after_torch(write, tmp_path):
    pytest.importorskip("torch")
    write("a.py", "def f(x): return (x * x).sum()")
    script = """if True:
        import torch, xbench
        result = xbench.compare("a.py:f", "a.py:f@torch", inputs={"x": "uniform(100)"}, quick=True)
        assert result["a.py:f@torch"].ratio > 0 and result.exit_status == 0
        assert "time/call" in result._repr_html_() and "<svg" in result._repr_html_()
        assert result.to_dict()["run_id"] == result.run.run_id
        try:
            xbench.compare("ackley", thread=2)
        except xbench.XbenchError as error:
            print(error)
    """
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "Did you mean 'threads'?" in printed


@pytest.mark.gpu
@pytest.mark.julia_packages("CUDA")
def test_both_languages_run_ackley_on_the_card(compare):
    timed = [v for v in compare("ackley", "--device", "cuda", host="auto").values() if v["ratio"]]
    assert {variant["language"] for variant in timed} == {"julia", "python"}
    for variant in timed:
        assert {"event_ns", "latency_ns", "transfer_ns"} <= variant["metrics"].keys()
        assert variant["policies"]["tf32"] is False
        assert variant["policies"]["gpu_driver"]
