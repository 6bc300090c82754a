"""The report in a terminal: one screen for a case, and one table for many."""

import io
import random
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

import made_up
from made_up import finding
from xbench import Result
from xbench.analysis.summary import summary_of
from xbench.report.terminal.comparisons import render_lines
from xbench.report.terminal.live import first_times
from xbench.report.terminal.shortening import shortened
from xbench.runtimes.machine import this_machine

ACKLEY = {"python/numpy": 2e6, "julia/loop": 1.6e6, "julia/tullio": 1.7e6, "python/torch": 5e5}
NO_TULLIO = "it needs Tullio. Once Julia's package server can be reached, run `xbench setup`."


def record(times=ACKLEY, changed=None, workload="ackley", replicates=5, effort=None, **fields):
    """`changed` has further fields, by variant."""
    variants = [
        made_up.variant(
            name, ns, replicates=replicates, effort=effort, **(changed or {}).get(name, {})
        )
        for name, ns in times.items()
    ]
    one = made_up.comparison(
        workload, variants=variants, replicates=replicates, machine=this_machine(), **fields
    )
    return replace(one, summary=summary_of(one))


def lines_of(*comparisons, width=80, details=False):
    console = Console(file=io.StringIO(), width=width)
    return [line.plain for line in render_lines(comparisons, console, details)]


def words_of(*comparisons, **how):
    return " ".join(" ".join(lines_of(*comparisons, **how)).split())


@pytest.mark.parametrize("width", [80, 100])
@pytest.mark.parametrize("tullio", [{}, {"status": "skipped", "reason": NO_TULLIO}])
def test_ackley_fits_fifteen_lines_with_its_progress(width, tullio):
    notes = ("Not audited: learned-input.", "Julia ran in plain julia, timed by a loop: no host")
    one = record(
        changed={"julia/tullio": tullio},
        effort="plain",
        tuned_not_run=("julia/turbo",),
        notes=notes,
        params={"n": 100_000},
        rounds_redone=3,
        margin=0.02,
    )
    lines = [first_times(replace(one, replicates=1)), *lines_of(one, width=width)]
    assert len(lines) <= 15 and max(map(len, lines)) <= width
    assert sum(line.startswith("Policies: ") for line in lines) == 1
    everything = words_of(one, details=True)
    for rest in ("1st call", "3 rounds pre-empted", "±2.0%", *notes):
        assert rest in everything and rest not in " ".join(lines)


def test_a_note_that_changes_the_reading_is_on_the_first_screen():
    assert "Collection was off." in words_of(record(notes=("Collection was off.",)))


@pytest.mark.parametrize(("count", "shown"), [(3, 3), (20, 1)])
def test_many_notes_that_differ_only_in_figures_stand_once(count, shown):
    cases = [record(params={"n": n}, notes=(f"It waited {n} ms.",)) for n in range(1, count + 1)]
    words = words_of(*cases)
    assert words.count("It waited") == shown and "n=1: It waited 1 ms." in words
    assert ("In all 20 cases, with the figures of n=1:" in words) == (shown == 1)


def test_a_result_prints_as_the_command_does_with_or_without_details():
    brief, whole = (Result(made_up.run(), (record(),), 0, details) for details in (False, True))
    assert "1st call" not in repr(brief)
    assert repr(whole) == brief.text(details=True) == "\n".join(lines_of(record(), details=True))


def sweep():
    def heavy(n):
        return {"findings": (finding(evidence=f"Collection takes {n} ns."),) * (n > 10)}

    return [
        record(
            {"python/numpy": 5e3 + 10 * n, "julia/loop": 20.0 * n},
            {"julia/loop": heavy(n)},
            params={"n": n},
        )
        for n in (10, 1000, 100_000)
    ]


def test_a_sweep_is_one_table_with_each_finding_once():
    lines, words = lines_of(*sweep()), words_of(*sweep())
    assert [" ".join(line.split()) for line in lines[1:5]] == [
        "case python/numpy julia/loop",
        "n=10 5.10 µs *200 ns 0.0392×",
        "n=1,000 *15.0 µs 20.0 µs 1.33×",
        "n=100,000 *1.00 ms 2.00 ms 1.99×",
    ]
    assert words.count("gc-heavy:") == words.count("Write a loop.") == 1
    assert "gc-heavy: julia/loop in n=1,000 and n=100,000 For n=1,000: Collection" in words
    assert "Crossover near" in words and "goes from" not in words
    assert words.endswith(
        "It depends on the case: Julia by 2.13× on average (3 cases, gc-heavy in 2 cases)."
    )
    assert words_of(*sweep(), details=True).count("95% interval") == 3


@pytest.mark.parametrize("width", [60, 80, 100])
def test_a_suite_of_many_variants_loses_no_time_and_no_label(width):
    many = {f"{side}/kernel-number-{k}": 0 for side in ("python", "julia") for k in range(6)}
    ns = iter(range(101, 999))
    cases = [
        record({name: next(ns) for name in names}, workload=workload, params=shape | {"axis": axis})
        for workload, names, shape in [
            ("log_softmax_of_rows", many, {"rows": 10_000, "cols": 100}),
            ("ackley", ACKLEY, {}),
        ]
        for axis in (1, 2)
    ]
    lines = lines_of(*cases, width=width)
    assert max(map(len, lines)) <= width
    timed = [line for line in lines if " ns" in line]
    assert sorted(re.findall(r"(\d+) ns", " ".join(timed))) == list(map(str, range(101, next(ns))))
    assert all(re.search("axis=[12] ", line) for line in timed)


def test_failures_with_other_causes_are_not_merged():
    reasons = ["IndexError: 10 is too far", "IndexError: 20 is too far", "ValueError: no"]
    cases = [
        record(changed={"julia/loop": {"status": "failed", "reason": why}}, params={"n": n})
        for n, why in enumerate(reasons)
    ]
    words = words_of(*cases)
    assert "failed: julia/loop in n=0 and n=1 " in words and words.count("IndexError") == 1
    assert "failed: julia/loop in n=2 ValueError: no" in words


def test_long_names_keep_the_part_that_differs_in_the_table_and_the_sentence():
    stem = "experiments/spring/benchmarks/kernels_{}.py:compute_all_pairwise_distances_{}"
    names = [stem.format(*part) for part in [("v1", "fast"), ("v1", "slow"), ("v2", "fast")]]
    lines = lines_of(record(dict(zip(names, (2e3, 1e3, 3e3), strict=True))))
    shown = [line.split()[0] for line in lines[2:5]]
    assert ["v1" in shown[0], "fast" in shown[0], "slow" in shown[1], "v2" in shown[2]] == [1] * 4
    assert f"{shown[1]} is 2.00× faster than {shown[0]}" in " ".join(lines)


def test_shortened_names_fit_differ_and_break_no_word():
    rng, vocabulary = random.Random(0), ["src", "kernel", "distances", "v1", "v2", "日本語", "f"]
    for _ in range(300):
        names = {
            "".join(rng.choice(vocabulary) + rng.choice("/_.: ") for _ in range(rng.randint(1, 12)))
            + "x"
            for _ in range(rng.randint(1, 6))
        }
        width = rng.randint(16, 40)
        forms = shortened(names, width)
        assert len(set(forms.values())) == len(names)
        for name, form in forms.items():
            assert cell_len(form) <= width and (form == name or cell_len(name) > width)
            assert set(re.findall(r"[^\W_]+", re.sub(r" \(\d\)$", "", form))) <= {*vocabulary, "x"}


@pytest.mark.parametrize("typed", ["a.py", "lib/a.py", "../a.py"])
def test_a_path_is_shown_as_it_was_typed(typed, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    reason = f"ValueError at {(tmp_path / 'work' / typed).resolve()}:3"
    broken = {f"{typed}:g": {"status": "failed", "reason": reason}}
    assert f"ValueError at {typed}:3" in words_of(record({"b.py:f": 1, f"{typed}:g": 1}, broken))


def test_figures_past_all_sense_are_put_in_words():
    wild = {"replicate_times_ns": (1e5, 1e7), "metrics": {"aside:empty": 0.85, "aside:sort": 5e5}}
    one = record({"a.py:f": 1e6, "b.py:f": 1e6}, {"b.py:f": wild}, replicates=2, margin=10.537)
    words = words_of(one, details=True)
    assert "very wide undecided" in words and words.endswith("cannot be told apart from a.py:f.")
    assert "a further factor of 12 on a ratio" in words
    assert "beside the 1.00 ms of b.py:f: empty 0.850 ns; sort 500 µs (2.00× faster)." in words


def test_the_details_give_pythons_versions_and_whose_they_are_where_they_differ():
    def details(other):
        first = {"python": "3.12.1", "numpy": "2.1.0"}
        changed = {"python/numpy": {"software": first}, "python/torch": {"software": first | other}}
        return words_of(record(changed=changed), details=True)

    assert details({"scipy": "1.14.0"}).count("Python 3.12.1, NumPy 2.1.0") == 1
    assert "Python 3.12.1, NumPy 2.1.0, SciPy 1.14.0." in details({"scipy": "1.14.0"})
    assert "python/torch: Python 3.12.1, NumPy 2.4.6." in details({"numpy": "2.4.6"})


@pytest.mark.parametrize(
    ("names", "title"),
    [
        (("a.py:f", "a.py:g"), "a.py"),
        (("a.py:f", "b.py:f"), "2 workloads"),
        (("ackley", "nbody"), "2 workloads"),
    ],
)
def test_the_sites_of_one_script_stand_under_its_name(names, title):
    assert lines_of(*(record(workload=name) for name in names))[0].startswith(f"{title}  2 cases")
