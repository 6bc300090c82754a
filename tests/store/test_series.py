"""Unlike things that share a name are kept apart, and like ones together."""

import json
import sys
from dataclasses import replace

import made_up
from scripted import case
from xbench.commands.diff import diff
from xbench.commands.history import history
from xbench.model.cases import Function, Variant
from xbench.report.site.catalogue import workloads_of
from xbench.runtimes.origins import origin
from xbench.store.merge import import_files
from xbench.store.query import sql
from xbench.store.read import load_run


def save_from(db, *origins):
    runs = [made_up.run() for _ in origins]
    for run, place in zip(runs, origins, strict=True):
        variants = [made_up.variant("a.py:f", origin=place)]
        made_up.save(db, run, [made_up.comparison("a.py:f", variants=variants, adhoc=True)])
    return [run.run_id for run in runs]


def test_every_view_keeps_origins_apart_and_joins_older_results_to_the_first(tmp_path):
    db = tmp_path / "x.duckdb"
    runs = save_from(db, None, "/one", "/two", "/one")
    for view in ("latest", "best"):
        found = sql(db, f"SELECT run_id FROM {view} ORDER BY origin")
        assert [row["run_id"] for row in found] == [runs[3], runs[2]]
    steps = sql(db, "SELECT change FROM history ORDER BY measured_at")
    assert [row["change"] for row in steps] == [None, 1, None, 1]
    series = history(db, "a.py:f")
    assert [(each["origin"], len(each["points"])) for each in series] == [("/one", 3), ("/two", 1)]
    assert [row["not_judged"] for row in diff(db, runs[0], runs[3])["changes"]] == [None]
    apart = [row["not_judged"] for row in diff(db, runs[1], runs[2])["changes"]]
    assert apart == ["only in the new run", "only in the old run"]
    pages = workloads_of(load_run(db, run)[1][0] for run in runs)
    assert [len(page.entries[0].history) for page in pages] == [3, 1]


def test_an_origin_follows_the_folder_and_the_interpreter_however_they_are_spelt(
    tmp_path, monkeypatch
):
    for name in ("one", "two"):
        (tmp_path / name / "bin").mkdir(parents=True)
        (tmp_path / name / "pyvenv.cfg").touch()
        (tmp_path / name / "a.py").touch()
        for spelling in ("python", "python3"):
            (tmp_path / name / "bin" / spelling).symlink_to(sys.executable)
    (tmp_path / "link").symlink_to("one")

    def of(folder, python="one/bin/python", adhoc=True, module=None):
        monkeypatch.chdir(tmp_path / folder)
        function = Function("f", None if module else tmp_path / folder / "a.py", module)
        variant = Variant("a.py:f", "python", function, python=tmp_path / python)
        return origin(replace(case(), adhoc=adhoc), variant)

    assert of("one") == of("link", "link/bin/python3")
    assert len({of("one"), of("two"), of("one", "two/bin/python")}) == 3
    assert of("one", module="a") != of("two", module="a")
    assert of("one", module="math") == of("two", module="math")
    assert of("one", adhoc=False) is None


def series_sizes(tmp_path, documents):
    paths = [tmp_path / f"{number}.json" for number in range(len(documents))]
    for path, document in zip(paths, documents, strict=True):
        path.write_text(json.dumps(document))
    import_files(db := tmp_path / "x.duckdb", paths)
    return [r["n"] for r in sql(db, "SELECT count(*) n FROM results GROUP BY series_id ORDER BY n")]


def test_pyperf_benchmarks_with_a_default_name_are_told_by_their_code(tmp_path):
    abouts = [
        {"name": "timeit", "timeit_stmt": "'sum(x)'", "timeit_setup": "'x = [1]'"},
        {"name": "timeit", "timeit_stmt": "'sum(x)'", "timeit_setup": "'x = [1]'"},
        {"name": "timeit", "timeit_stmt": "'sum(x)'", "timeit_setup": "'x = [1, 2]'"},
        {"name": "timeit", "timeit_stmt": "'max(x)'", "timeit_setup": "'x = [1]'"},
        {"name": "command", "command": "ls"},
        {"name": "command", "command": "true"},
        {"name": "mine", "timeit_stmt": "'before()'"},
        {"name": "mine", "timeit_stmt": "'after()'"},
    ]
    documents = [
        {"version": "1.0", "metadata": about, "benchmarks": [{"runs": [{"values": [n + 1]}]}]}
        for n, about in enumerate(abouts)
    ]
    assert series_sizes(tmp_path, documents) == [1, 1, 1, 1, 2, 2]


def test_hyperfine_commands_that_share_a_name_are_kept_apart(tmp_path):
    results = [{"name": "run", "command": command, "times": [1.0]} for command in ("a", "b")]
    assert series_sizes(tmp_path, [{"results": results}]) == [1, 1]


def test_an_import_takes_a_case_that_was_measured_again(tmp_path):
    run, first = made_up.run(), made_up.comparison()
    again = made_up.comparison(comparison_id=first.comparison_id)
    made_up.save(old := tmp_path / "old", run, [first])
    made_up.save(new := tmp_path / "new", run, [again])
    assert [import_files(*pair)[0].new for pair in ((new, [old]), (old, [new]))] == [0, 1]
    assert load_run(old)[1] == [again]
