import json
import math
import os
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import made_up
from xbench.analysis.regressions import judge_all
from xbench.commands.check import pairing
from xbench.commands.check.gate import check
from xbench.commands.check.old_tree import export_tree
from xbench.errors import XbenchError
from xbench.report.pull_request import markdown
from xbench.spec import catalogue
from xbench.spec.options import Options

SUITE = '[[workloads]]\nname = "work"\n'


def workload(*files, inputs='x = "uniform(n)"', n=10):
    tables = [
        f'[variants."{"julia" if file.endswith(".jl") else "python"}/{Path(file).stem}"]\n'
        f'file = "{file}"\nforward = "f"\n'
        for file in files
    ]
    return f"[params]\nn = {n}\n[inputs]\n{inputs}\n" + "".join(tables)


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *who, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def commit(files):
    write(files)
    git("add", "--all")
    git("commit", "-m", "old")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (root := tmp_path / "my repo").mkdir()
    monkeypatch.chdir(root)
    git("init")
    return root


def scripted(cases, on_update, say):
    """Stands in for the workers. A variant's file holds its time, or the word `broken`."""
    for case in cases:
        noise = case.stopping.precision
        results = [
            made_up.variant(each.name, status="failed", reason=f"{each.function.file}:1: <oops>")
            if (text := each.function.file.read_text()) == "broken"
            else made_up.variant(each.name, float(text), noise=noise)
            for each in case.variants
        ]
        on_update(made_up.comparison(variants=results, labels=case.labels))


def run_check(suite="suite", measure=scripted, **options):
    options = Options(**{"precision": "0.3%"} | options)
    return check(suite, "HEAD", options, (), print, measure)


def outcomes(checked):
    return {each.variant.partition("/")[2]: each.outcome for each in checked.results}


def planned(tmp_path, suite="suite", **options):
    tree = export_tree("HEAD", Path.cwd(), tmp_path / "scratch")
    return tree, pairing.plan(suite, Options(**options), (), tree)


@pytest.mark.parametrize(
    ("new", "outcome", "status"),
    [
        ("120", "regression", 3),
        ("104", "no-regression", 0),  # certain, but inside the tolerance
        ("80", "improvement", 0),
        ("broken", "failed", 1),
    ],
)
def test_the_exit_status_follows_the_outcome(new, outcome, status):
    commit({"suite.toml": SUITE, "work.toml": workload("a.py"), "a.py": "100"})
    write({"a.py": new})
    checked = run_check()
    assert (outcomes(checked), checked.exit_status) == ({"a": outcome}, status)


def test_variants_that_are_new_gone_or_fixed_are_listed_and_fail_nothing():
    files = {"a.py": "100", "gone.py": "100", "fixed.py": "broken"}
    commit({"suite.toml": SUITE, "work.toml": workload(*files), **files})
    Path("gone.py").unlink()
    write({"work.toml": workload("a.py", "fixed.py", "new.py"), "new.py": "9", "fixed.py": "9"})
    checked = run_check()
    expected = {
        "a": "no-regression",
        "fixed": "not-compared",
        "new": "not-compared",
        "gone": "gone",
    }
    assert (outcomes(checked), checked.exit_status) == (expected, 0)
    text = "\n".join(markdown(checked))
    assert text.startswith("### xbench: no regression found, 2 not compared")
    assert r"old code: failed: fixed.py:1: \<oops\>" in text


def test_a_new_size_is_compared_and_new_arguments_are_not():
    commit({"suite.toml": SUITE, "work.toml": workload("a.py"), "a.py": "100"})
    write({"work.toml": workload("a.py", n=20), "a.py": "200"})
    assert [each.outcome for each in run_check().results] == ["regression", "gone"]
    write({"work.toml": workload("a.py", inputs='x = "uniform(n)"\ny = "uniform(n)"')})
    checked = run_check()
    assert checked.results[0].reason == "its arguments have changed"
    assert next(markdown(checked)) == "### xbench: nothing was compared"


def test_a_suite_that_is_new_runs_on_the_old_code():
    commit({"a.py": "100"})
    write({"suite.toml": SUITE, "work.toml": workload("a.py", "b.py"), "a.py": "150", "b.py": "1"})
    checked = run_check(str(Path("suite.toml").absolute()))
    assert outcomes(checked) == {"a": "regression", "b": "not-compared"}
    assert "today's suite" in checked.notes[0]


def test_a_doubtful_slowdown_is_measured_again_more_closely():
    commit({"suite.toml": SUITE, "work.toml": workload("a.py"), "a.py": "100"})
    write({"a.py": "108"})
    asked = []

    def measure(cases, *more):
        asked.append(cases[0].stopping.precision)
        scripted(cases, *more)

    assert outcomes(run_check(measure=measure, precision="9%")) == {"a": "regression"}
    assert asked == pytest.approx([0.09, 0.03])


def test_an_interrupted_check_reports_what_it_has():
    files = {"a.py": "100", "b.py": "100"}
    commit({"suite.toml": SUITE, "work.toml": workload(*files), **files})

    def measure(cases, *more):
        scripted(cases[:1], *more)
        raise KeyboardInterrupt

    checked = run_check(measure=measure)
    assert (outcomes(checked), checked.exit_status) == (
        {"a": "no-regression", "b": "not-compared"},
        130,
    )


def test_many_noisy_cases_rarely_raise_a_false_alarm(tmp_path):
    commit({"suite.toml": SUITE, "work.toml": workload("a.py"), "a.py": ""})
    pairs = planned(tmp_path)[1].pairs
    rng = random.Random(0)

    def identical_code():
        times = [tuple(math.exp(rng.gauss(0, 0.1)) for _ in range(5)) for _ in "ab"]
        sides = [made_up.variant(str(t), rounds=0, replicate_times_ns=t) for t in times]
        return made_up.comparison(variants=sides)

    def alarmed(judged):
        return any(each.outcome == "regression" for each in judged)

    checks = [[identical_code() for _ in range(40)] for _ in range(60)]
    corrected = sum(alarmed(judge_all(pairs * 40, results)) for results in checks)
    one_by_one = sum(alarmed(judge_all(pairs, [r])[0] for r in results) for results in checks)
    assert corrected <= 3 and one_by_one >= 20


def test_the_copy_has_submodules_export_ignored_files_and_ignored_data(tmp_path, monkeypatch):
    git("init", "inner")
    monkeypatch.chdir("inner")
    commit({"b.py": "old"})
    monkeypatch.chdir("..")
    commit({".gitattributes": "a.py export-ignore", ".gitignore": "*.npy\n*.so", "a.py": "old"})
    write({"a.py": "new", "inner/b.py": "new", "data/x.npy": "data", "fast.so": "", "c.py": "new"})
    tree = export_tree("HEAD", Path.cwd(), tmp_path / "scratch")
    found = [(tree.folder / name).read_text() for name in ("a.py", "inner/b.py", "data/x.npy")]
    assert found == ["old", "old", "data"] and not (tree.folder / "c.py").exists()
    assert tree.built_libraries == [Path("fast.so")]


@pytest.mark.parametrize("project", ["bench", "../elsewhere"])
def test_a_developed_julia_package_is_loaded_from_the_copy(tmp_path, repository, project):
    files = {"suite.toml": SUITE, "work.toml": workload("a.jl"), "a.jl": ""}
    commit({**files, ".gitignore": "Manifest.toml", f"{project}/Project.toml": ""})
    manifest = f'[[deps.Mine]]\npath = "{repository}"\n[[deps.Other]]\npath = "../../other"\n'
    write({f"{project}/Manifest.toml": manifest})
    tree, plan = planned(tmp_path, julia_project=project)
    old = plan.pairs[0].case.variants[1].julia_project
    packages = tomllib.loads((old / "Manifest.toml").read_text())["deps"]
    assert packages["Mine"][0]["path"] == str(tree.folder)
    assert packages["Other"][0]["path"] == str(Path(project, "../../other").resolve())
    assert Path(project, "Manifest.toml").read_text() == manifest


def test_in_xbenchs_own_repository_built_in_workloads_come_from_the_copy(
    tmp_path, repository, monkeypatch
):
    for module in (pairing, catalogue):
        monkeypatch.setattr(module, "data_root", lambda: repository)
    files = {"julia/Project.toml": "", "julia/src/XBench.jl": "", "julia/impls/a.jl": ""}
    write({"workloads/suites/all.toml": SUITE})
    commit({**files, "workloads/work.toml": workload("../julia/impls/a.jl")})
    Path("julia/impls/a.jl").rename("julia/a.jl")
    write({"workloads/work.toml": workload("../julia/a.jl")})
    tree, plan = planned(tmp_path, "all")
    new, old = plan.pairs[0].case.variants
    assert old.function.file == tree.folder / "julia/impls/a.jl"
    assert (old.julia_project, new.julia_project, plan.notes) == (None, None, [])


def test_code_from_outside_the_repository_is_said_to_be_the_same(tmp_path):
    commit({"suite.toml": SUITE, "work.toml": workload("../a.py"), "../a.py": ""})
    assert "Both sides run the same code in work" in planned(tmp_path)[1].notes[-1]


def test_a_virtual_environment_that_is_gone_does_not_stop_a_check(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "deleted"))
    commit({"suite.toml": SUITE, "work.toml": workload("a.py"), "a.py": "100"})
    assert outcomes(run_check()) == {"a": "no-regression"}


def test_a_missing_commit_or_repository_is_explained(tmp_path, monkeypatch):
    commit({"suite.toml": SUITE})
    for ref in ("mian", "--output=x"):
        with pytest.raises(XbenchError, match=f"no commit '{ref}'.*fetch"):
            export_tree(ref, Path.cwd(), tmp_path / "scratch")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(XbenchError, match="needs a git repository"):
        export_tree("HEAD", tmp_path, tmp_path / "scratch")


def test_a_real_slowdown_in_an_installed_package_or_a_neighbour_is_found(xbench, repository):
    loop = "def total(x):\n    for _ in range({}):\n        result = x.sum()\n    return result\n"
    files = {
        "bench/installed.py": "from mine import total as f",
        "bench/beside.py": "from helper import total as f",
    }
    inner = ("src/mine/__init__.py", "bench/helper.py")
    commit({"suite.toml": SUITE, "work.toml": workload(*files), **files})
    commit(dict.fromkeys(inner, loop.format(10)))
    write(dict.fromkeys(inner, loop.format(200)))
    git("add", inner[0])
    before = snapshot()
    environment = {"PYTHONPATH": os.pathsep.join([str(repository / "src"), *sys.path[1:]])}
    arguments = ("check", "suite", "--against", "HEAD", "--precision", "50%", "--json")
    arguments += ("--warmup", "1")
    done = xbench(*arguments, cwd=repository, env=environment)
    assert done.returncode == 3, done.stdout + done.stderr
    assert [each["ratio"] > 4 for each in json.loads(done.stdout)["results"]] == [True, True]
    assert snapshot() == before  # .git included
    assert not Path(os.environ["XBENCH_DB"]).exists()
