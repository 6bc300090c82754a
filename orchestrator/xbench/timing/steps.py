"""Times the variants of one replicate: warm-up, and then interleaved rounds."""

import random
import time
from dataclasses import replace

from xbench.analysis.case_evidence import CaseEvidence
from xbench.model.protocol import Rotate
from xbench.timing.gc_cycles import kept_bytes
from xbench.timing.participant import Participant, gives_peak_memory, isolated, still_ok
from xbench.timing.round_budget import RoundBudget, round_budget_for
from xbench.timing.rounds import Rounds
from xbench.timing.runner import Runner
from xbench.timing.warmup import BOUND_NS, warm_up

BRIEF_NS = 0.1e9


def time_variants(
    state: CaseEvidence,
    sides: list[Participant],
    began: float,
    rng: random.Random,
    briefly: bool = False,
) -> dict[str, Runner]:
    """Warm-up and rounds. `began` is when the work that each replicate repeats started.

    `briefly` is for times that no ratio rests on: they do not wait for rare collections.
    """
    for side in sides if state.rotation else ():
        with isolated(side.evidence, "on other inputs, "):
            side.worker.request(Rotate(state.rotation))
    runners = _warm_up(state, still_ok(sides))
    calls_ns = {side.name: runners[side.name].call_ns for side in still_ok(sides)}
    budget = round_budget_for(state, calls_ns, overhead_s=time.monotonic() - began)
    budget = replace(budget, heaps=_known_heaps(state, sides))
    if briefly:
        budget = replace(budget, goals=(), rounds_ns=BRIEF_NS, cycles_ns=4 * BRIEF_NS)
    _time_rounds(state, still_ok(sides), runners, budget, rng)
    return runners


def running_ns(side: Participant) -> float:
    return side.first.wall_ns - side.first.compile_ns


def _known_heaps(state: CaseEvidence, sides: list[Participant]) -> dict[str, int]:
    """The process that peak memory comes from must grow its heap by its own calls.

    The largest counts, since a process may have ended just after it gave pages back.
    """
    return {
        side.name: max(kept_bytes(replicate.samples) for replicate in side.evidence.replicates)
        for side in sides
        if state.case.policies.allocator == "fixed"
        and side.evidence.replicates
        and not gives_peak_memory(side)
    }


def _warm_up(state: CaseEvidence, sides: list[Participant]) -> dict[str, Runner]:
    runners = {}
    for side in sides:
        runner = Runner(
            side.name, side.worker, side.pooled.runtime, state.case.policies, running_ns(side)
        )
        runners[side.name] = runner
        with isolated(side.evidence):
            warm_up(runner, min(BOUND_NS, max(state.case.stopping.budget_s * 1e9 / 10, 0.3e9)))
        if not runner.settled:
            state.add_note(f"{side.name} had not settled when its warm-up reached the bound.")
    return runners


def _time_rounds(
    state: CaseEvidence,
    sides: list[Participant],
    runners: dict[str, Runner],
    budget: RoundBudget,
    rng: random.Random,
) -> None:
    rounds = Rounds([runners[side.name] for side in sides], budget, rng)
    replicates = rounds.measure()
    state.rounds_redone += rounds.redone
    state.disturbed += rounds.disturbed
    state.waited_in_vain.update(rounds.in_vain)
    for name, share in rounds.uncounted.items() if not state.replicates else ():
        state.add_note(
            f"{name} collects in full too rarely to time; that would add about {share:.0%}. "
            "A larger --budget waits longer for it."
        )
    for side in sides:
        runner = runners[side.name]
        if runner.failure:
            side.evidence.end(runner.failure.status, runner.failure.reason)
        else:
            side.evidence.replicates.append(replicates[side.name])
            side.evidence.singles_ns += runner.singles_ns
