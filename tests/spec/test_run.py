import json
from dataclasses import replace

import pytest

import made_up
from xbench.commands.run import carry_out, plan_suite
from xbench.model.identity import case_id
from xbench.report.progress import SuiteProgress
from xbench.report.suite_run import closing_lines
from xbench.spec.options import Options
from xbench.store.read import load_run, load_runs

SUITE = """
workloads = [{ name = "total", params.n = [10, 20, 30], variants = "python/numpy" }]
run.one = { threads = 1 }
run.crowd = { threads = 60_000 }
"""


@pytest.fixture(autouse=True)
def suite(here):
    (here / "mine.toml").write_text(SUITE)


def plan(here, resume=False):
    return plan_suite("mine", Options(), ["one"], here / "x.duckdb", resume, print)


def result_for(case, **fields):
    return made_up.comparison("total", case_id=case_id(case), params=case.params, **fields)


def attempt(plan, executor):
    return carry_out(plan, "xbench run mine", lambda _: None, print, executor)


def test_a_dry_run_lists_cases_and_skips_and_measures_nothing(xbench, here):
    planned = json.loads(xbench("run", "mine", "--dry-run", "--json", "--db", "x.duckdb").stdout)
    assert [bool(case["skip_reason"]) for case in planned["cases"]] == [False] * 3 + [True] * 3
    assert planned["estimated_s"] > 0
    assert not list(here.glob("x.duckdb*"))
    text = xbench("run", "mine", "--dry-run").stdout
    assert "total n=20 forward cpu float64 1 thread run=one" in text
    assert "mine: 6 cases, 3 skipped here.\nEstimated time: " in text


def test_a_run_measures_what_it_can_and_skips_the_rest(xbench, here):
    result = xbench("run", "mine", "--quick", "--control", "--json", "--chart", "mine.svg")
    assert result.returncode == 0, result.stderr
    found = [comparison["variants"][1] for comparison in json.loads(result.stdout)["comparisons"]]
    assert [variant["status"] for variant in found] == ["ok"] * 3 + ["skipped"] * 3
    assert "threads" in found[-1]["reason"]
    assert "0 of 3 cases done, about" in result.stderr
    assert "python/numpy#2" in (here / "mine.svg").read_text(encoding="utf-8")


def test_a_missing_card_is_skipped_in_a_suite_but_refused_when_asked_for(xbench, here):
    no_card = {"PATH": "", "CUDA_VISIBLE_DEVICES": ""}
    (here / "card.toml").write_text('workloads = ["total"]\ndevice.gpu = {}')
    skipped = xbench("run", "card", env=no_card)
    assert (skipped.returncode, "1 case; 1 skipped." in skipped.stdout) == (0, True)
    refused = xbench("run", "mine", "--device", "cuda", env=no_card)
    assert (refused.returncode, "no CUDA device" in refused.stderr) == (2, True)


def test_resuming_measures_only_what_is_left_and_reports_the_whole(here):
    measured = []

    def interrupted(cases, on_update, say):
        on_update(result_for(cases[1]))
        on_update(result_for(cases[0], complete=False))
        raise KeyboardInterrupt

    def rest(cases, on_update, say):
        for case in cases:
            measured.append(case.params["n"])
            on_update(result_for(case))

    first = attempt(plan(here, resume=True), interrupted)
    assert "3 cases; 2 unfinished, 1 measured." in next(closing_lines(plan(here).suite, first))
    second = attempt(plan(here, resume=True), rest)
    third = attempt(plan(here, resume=True), rest)

    assert measured == [10, 30]
    assert (first.exit_status(), second.exit_status()) == (130, 0)
    assert [(run.run_id, run.status) for run in load_runs(here / "x.duckdb")] == [
        (first.run.run_id, "done")
    ]
    assert [each.params["n"] for each in third.comparisons] == [10, 20, 30]
    assert len(load_run(here / "x.duckdb")[1]) == 3


def test_a_failure_before_the_interruption_still_fails_the_resumed_run(here):
    def failing(cases, on_update, say):
        variants = [made_up.variant("python/numpy"), made_up.variant(status="failed")]
        on_update(result_for(cases[0], variants=variants))
        raise KeyboardInterrupt

    attempt(plan(here), failing)
    resumed = plan(here, resume=True)
    outcome = attempt(resumed, lambda cases, update, _: [update(result_for(c)) for c in cases])
    assert outcome.exit_status() == 1
    assert "failed: julia/loop in total n=10" in list(closing_lines(resumed.suite, outcome))[1]


def test_the_time_left_follows_the_pace_and_not_the_first_guess(here):
    cases, now = plan(here).cases, [0.0]
    progress = SuiteProgress(cases, estimated_s=30, clock=lambda: now[0])
    assert progress.status() == "0 of 3 cases done, about 30 s left"
    for case in cases[:2]:
        now[0] += 600
        progress.update(result_for(case))
    assert progress.status() == "2 of 3 cases done, about 9 min left"


def test_a_case_whose_interval_stays_wide_is_expected_to_spend_its_budget(here):
    case, now = plan(here).cases[0], [0.0]
    progress = SuiteProgress([case], estimated_s=10, clock=lambda: now[0])
    wide = made_up.variant(ratio=1.0, ratio_ci=(0.5, 2.0))
    for replicates in range(1, 11):
        now[0] += 2
        result = result_for(case, complete=False, replicates=replicates)
        progress.update(replace(result, variants=(wide,)))
    assert progress.status() == "0 of 1 case done, about 35 s left"
