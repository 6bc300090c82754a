import random
from itertools import groupby

import pytest

from scripted import case, runner, sample
from xbench.agreement.state import CaseState
from xbench.model.cases import Policies
from xbench.model.samples import Sample
from xbench.timing.gc_cycles import fulls_in
from xbench.timing.round_budget import MIN_ROUNDS, PrecisionGoal, RoundBudget, round_budget_for
from xbench.timing.rounds import MAX_ROUNDS, Rounds
from xbench.timing.warmup import warm_up


def measured(*runners, width=0.03, scatter=0.03, overhead_ns=2e9):
    for each in runners:
        warm_up(each)
        each.worker.log.clear()
    first, *others = (each.name for each in runners)
    pairs = [(other, first) for other in others] or [(first,)]
    goals = [PrecisionGoal(names, width, scatter) for names in pairs]
    budget = RoundBudget(goals, overhead_ns, 1.5e9, 6e9)
    rounds = Rounds(runners, budget, random.Random(0))
    return rounds, rounds.measure()


def collecting(every, pause_ns, full, offset=0):
    def call(number):
        due = (number + offset) % every == every - 1
        return {
            "ns": 4e5,
            "gc_ns": due * pause_ns,
            "collections": due,
            "full_collections": due * full,
        }

    return call


def test_each_round_gives_every_variant_one_slice_in_a_shuffled_order():
    log = []
    rounds, means = measured(*(runner(name, lambda _: 1e5, log) for name in "abc"))
    orders = ["".join(name for name, _, _ in log[i : i + 3]) for i in range(0, len(log), 3)]
    assert rounds.count == MIN_ROUNDS
    assert {"".join(sorted(order)) for order in orders} == {"abc"}
    assert len(set(orders)) > 3
    assert means["a"].mean_ns == 1e5


def test_short_calls_get_an_untimed_call_first_and_long_ones_do_not():
    log = []
    measured(runner("short", lambda _: 1e5, log), runner("long", lambda _: 5e7, log))
    assert {(name, fields["refill"]) for name, _, fields in log} == {
        ("short", True),
        ("long", False),
    }


def rounds_for(noise, **budget):
    rng = random.Random(1)
    uneven = runner("a", lambda _: 4e6 * rng.uniform(1 - noise, 1 + noise))
    return measured(uneven, runner("b", lambda _: 4e6), **budget)[0].count


def test_rounds_are_weighed_against_the_cost_and_the_scatter_of_replicates():
    usual = rounds_for(0.15)
    assert MIN_ROUNDS < usual < rounds_for(0.5) <= MAX_ROUNDS
    assert rounds_for(0.15, overhead_ns=0.1e9) < usual < rounds_for(0.15, overhead_ns=10e9)
    assert rounds_for(0.15, scatter=0.1) < usual < rounds_for(0.15, scatter=0.01)
    assert rounds_for(0.15, width=0.1) < usual / 2


def test_steady_calls_of_a_tenth_of_a_second_get_few_rounds():
    assert measured(runner("a", lambda _: 1e8), runner("b", lambda _: 1e8))[0].count == 3


def test_a_preempted_round_is_done_again_for_all_variants():
    unlucky = runner("a", lambda _: 1e5, stolen=lambda number: 3e6 * (number % 3 == 0))
    rounds, means = measured(unlucky, runner("b", lambda _: 2e5))
    assert rounds.redone == rounds.count - MIN_ROUNDS > 0
    assert means["a"].kept == means["b"].kept
    assert means["a"].mean_ns == 1e5
    assert not rounds.disturbed


def test_code_that_sleeps_is_never_taken_for_preempted():
    rounds, means = measured(runner("a", lambda _: {"ns": 4e6, "sleeps": 1}, stolen=lambda _: 4e6))
    assert rounds.redone == 0
    assert means["a"].mean_ns > 4e6


def test_a_machine_that_never_gives_a_clean_round_still_ends_and_says_so():
    rounds, means = measured(runner("a", lambda _: 1e5, stolen=lambda _: 4e6))
    assert rounds.disturbed
    assert means["a"].mean_ns == pytest.approx(1e5, rel=0.05)


def test_time_lost_in_the_untimed_call_is_not_taken_off_the_timed_ones():
    assert (
        sample(1e5, untimed_calls=1, cpu_ns=1.1e6, thread_cpu_ns=1.1e6, elapsed_ns=9e6).call_ns
        == 1e5
    )


@pytest.mark.parametrize("offset", range(0, 11, 2))
def test_the_mean_covers_whole_full_cycles_wherever_they_start(offset):
    _, means = measured(
        runner("a", collecting(11, 170e6, True, offset)), runner("b", lambda _: 1e5)
    )
    assert means["a"].mean_ns == pytest.approx(4e5 + 170e6 / 11, rel=0.1)
    assert means["a"].work_ns == pytest.approx(4e5)


def test_cycles_in_which_the_heap_still_grows_count_as_warm_up():
    usual = collecting(100, 150e6, True)
    growing = {"ns": 9e5, "grows": 10**6}
    subject = runner("a", lambda number: usual(number) | (growing if number < 390 else {}))
    assert measured(subject)[1]["a"].work_ns == pytest.approx(4e5)


def test_a_heap_that_grows_for_ever_is_timed_as_it_grows():
    usual = collecting(100, 160e6, True)
    rounds, means = measured(runner("a", lambda number: usual(number) | {"grows": 10**6}))
    assert means["a"].mean_ns == pytest.approx(2e6, rel=0.05)
    assert rounds.spent_ns < 2e9


def test_pages_that_go_back_at_each_full_collection_are_not_taken_for_growth():
    usual = collecting(100, 160e6, True)

    def call(number):
        return usual(number) | {"grows": -99 * 10**6 if usual(number)["gc_ns"] else 10**6}

    assert measured(runner("a", call))[0].spent_ns < 4.1 * 200e6


def test_a_late_step_in_the_heap_counts_as_warm_up_and_costs_no_round():
    def call(number):
        return {"ns": 5e6, "grows": 8 << 20} if number in late else 5e5

    late, subject = set(), runner("a", call)
    warm_up(subject)
    late |= {subject.worker.calls + 3, subject.worker.calls + 30}
    rounds = Rounds([subject], RoundBudget([], 2e9, 1.5e9, 6e9), random.Random(0))
    found = rounds.measure()["a"]
    assert (found.mean_ns, sum(found.kept)) == (5e5, MIN_ROUNDS)
    assert not rounds.redone and not rounds.disturbed


@pytest.mark.parametrize("call_ns", [5e5, 4e8])
def test_growth_at_every_call_is_timed_where_nothing_collects(call_ns):
    rounds, means = measured(runner("a", lambda _: {"ns": call_ns, "grows": int(call_ns)}))
    assert means["a"].mean_ns == call_ns and not rounds.disturbed


def test_a_later_process_does_not_time_the_cycle_that_first_touches_its_pages():
    usual = collecting(100, 160e6, True, 97)

    def call(number):
        pages = {"grows": -99 * 10**6 if usual(number)["gc_ns"] else 10**6}
        is_first = len(fulls_in(subject.samples)) == 1 and len(subject.warmup) == warmed
        return usual(number) | pages | ({"ns": 9e5} if is_first else {})

    subject, warmed = runner("a", call), None
    warm_up(subject)
    warmed, subject.worker.resident = len(subject.warmup), 400 * 10**6
    budget = RoundBudget([], 2e9, 1.5e9, 6e9, one_cycle=frozenset("a"), heaps={"a": 400 * 10**6})
    assert Rounds([subject], budget, random.Random(0)).measure()["a"].work_ns == pytest.approx(4e5)
    assert len(subject.warmup) > warmed


def test_a_later_process_skips_to_a_cycle_on_the_heap_that_the_first_one_needed():
    subject = runner("a", collecting(100, 160e6, True, 97))
    warm_up(subject)
    subject.worker.resident = 300
    budget = RoundBudget([], 2e9, 1.5e9, 6e9, heaps={"a": 400})
    Rounds([subject], budget, random.Random(0)).measure()
    (asked,) = [fields for _, _, fields in subject.worker.log if fields.get("end_cycle")]
    assert asked["missing_bytes"] == 100


def test_a_variant_that_has_gone_in_cycles_is_never_timed_without_them(tmp_path):
    # The second process shows no sign of them in warm-up.
    processes = iter([collecting(100, 160e6, True, 97), collecting(1000, 160e6, True)])
    means = replicates_of(lambda: next(processes), 1e5, tmp_path)
    assert [mean.mean_ns for mean, _ in means] == pytest.approx([2e6, 5.6e5], rel=0.09)


@pytest.mark.parametrize(("garbage", "waits"), [(4_000_000, True), (400_000, False)])
def test_an_array_that_is_alive_at_every_collection_foretells_a_full_one(garbage, waits):
    """Unless it is all that the call allocates: then its own allocation set them off."""
    subject = runner("a", lambda _: 1e5)
    subject.idle_bytes = 100_000_000
    subject.warmup = [
        sample(1e5, 1, collections=1, live_bytes=100_400_000, allocated_bytes=garbage)
    ] * 6
    assert (subject.foresee_full_cycle() is not None) == waits


def test_full_cycles_run_unbroken_between_the_rivals_rounds():
    log = []
    measured(runner("a", collecting(11, 170e6, True), log), runner("b", lambda _: 1e5, log))
    assert [name for name, _ in groupby(name for name, _, _ in log)] == ["b", "a", "b"]


def test_the_pause_between_slices_does_not_grow_with_the_length_of_a_cycle(monkeypatch):
    looks = []
    monkeypatch.setattr(Sample, "own_share", property(lambda _: looks.append(0) or 1.0))
    cycling = runner("a", collecting(4000, 1e8, full=True))
    warm_up(cycling)
    budget = RoundBudget([], 2e9, 1.5e9, 6e9, cycling=frozenset("a"))
    Rounds([cycling], budget, random.Random(0)).measure()
    assert len(fulls_in(cycling.samples)) > 1 and len(cycling.samples) > 400
    assert len(looks) < 40 * len(cycling.warmup + cycling.samples)


def test_a_full_collection_that_survivors_foretell_is_waited_for():
    def call(number):
        young, full = number % 10 == 9, number % 1000 == 999
        live = 100_000_000 + 150_000 * (number // 10 % 2) + 70_000 * (number // 10 % 3)
        spent = {"gc_ns": full * 150e6, "collections": young, "full_collections": full}
        return {"ns": 4e5, "allocated_bytes": 10**6, "live_bytes": live, **spent}

    _, means = measured(runner("a", call))
    assert means["a"].mean_ns == pytest.approx(4e5 + 150e6 / 1000, rel=0.03)


def replicates_of(calls, rival_ns, tmp_path):
    """Two of julia/b, each with the time that its rounds took, as a comparison paces them."""
    state, found = CaseState(case(), folder=tmp_path), []
    for _ in range(2):
        pair = [runner("python/a", lambda _: rival_ns), runner("julia/b", calls())]
        for each in pair:
            warm_up(each)
        budget = round_budget_for(state, {"python/a": rival_ns, "julia/b": 2e6}, overhead_s=2)
        rounds = Rounds(pair, budget, random.Random(0))
        state.evidence["julia/b"].replicates.append(mean := rounds.measure()["julia/b"])
        state.waited_in_vain.update(rounds.in_vain)
        found.append((mean, rounds.spent_ns))
    return found


@pytest.mark.parametrize(("rival_ns", "cycles"), [(1e5, [2, 1]), (2e6, [2, 2])])
def test_after_cycles_that_agree_one_will_do_unless_the_call_is_close(rival_ns, cycles, tmp_path):
    means = [
        mean
        for mean, _ in replicates_of(lambda: collecting(100, 160e6, True, 97), rival_ns, tmp_path)
    ]
    assert [len(fulls_in(mean.samples)) - 1 for mean in means] == cycles
    assert [mean.mean_ns for mean in means] == pytest.approx([2e6, 2e6], rel=0.09)  # one slice


def test_long_and_short_cycles_that_take_turns_are_always_timed_in_pairs(tmp_path):
    long, short = collecting(200, 160e6, True, 197), collecting(200, 160e6, True, 147)

    def call(number):
        return short(number) if short(number)["gc_ns"] else long(number)

    means = [mean.mean_ns for mean, _ in replicates_of(lambda: call, 1e5, tmp_path)]
    assert means == pytest.approx([2e6, 2e6], rel=0.05)


def test_a_wide_gap_waits_only_once_for_a_foretold_collection_that_does_not_come(tmp_path):
    def call(number):
        live = 100_000_000 + 150_000 * (number // 10 % 2) + 70_000 * (number // 10 % 3)
        young = number % 10 == 9
        return {"ns": 4e5, "allocated_bytes": 10**6, "live_bytes": live, "collections": young}

    (first, waited), (second, spent) = replicates_of(lambda: call, 1e5, tmp_path)
    assert spent < waited / 10
    assert first.mean_ns == second.mean_ns == pytest.approx(4e5)
    assert min(spent for _, spent in replicates_of(lambda: call, 2e6, tmp_path)) > waited / 2


def test_a_full_collection_that_never_comes_again_is_not_charged():
    _, means = measured(runner("a", collecting(10**9, 170e6, True, offset=10**9 - 100)))
    assert means["a"].mean_ns == pytest.approx(4e5)


def test_rare_young_collections_are_averaged_over_whole_cycles():
    _, means = measured(runner("a", collecting(100, 8e6, False, offset=90)))
    assert means["a"].mean_ns == pytest.approx(4e5 + 8e6 / 100, rel=0.02)


def test_a_variant_that_fails_midway_leaves_the_others_measured():
    broken = runner("a", lambda _: 1e5, fails_after=12)
    _, means = measured(broken, runner("b", lambda _: 1e5))
    assert broken.failure.reason == "it broke"
    assert list(means) == ["b"]


def test_a_fixed_count_of_calls_is_timed_singly():
    pair = [
        runner(name, lambda _, ns=ns: ns, policies=Policies(calls=100))
        for name, ns in (("a", 1e5), ("b", 3e6))
    ]
    measured(*pair)
    assert [each.singles_ns for each in pair] == [[1e5] * 100, [3e6] * 100]


def test_the_mean_of_a_fixed_count_is_the_mean_of_its_single_calls():
    subject = runner("a", collecting(37, 170e6, True), policies=Policies(calls=100))
    _, means = measured(subject)
    assert means["a"].mean_ns == pytest.approx(sum(subject.singles_ns) / 100)


def test_calls_of_a_minute_get_one_round():
    slow = runner("a", lambda _: 60e9)
    slow.call_ns = 60e9
    rounds, means = measured(slow)
    assert (rounds.count, slow.worker.calls, means["a"].mean_ns) == (1, 1, 60e9)
