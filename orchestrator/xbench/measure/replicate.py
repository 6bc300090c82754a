"""One replicate of one case: the method, step by step."""

import random
import time

from xbench.measure.assistant import Assistant
from xbench.measure.audit import audit
from xbench.measure.crew import Crew
from xbench.measure.entrant import Entrant, at_own_risk, standing
from xbench.measure.extras import read_back, time_asides, time_device
from xbench.measure.first_calls import call_first, check_first_outputs, enter
from xbench.measure.rounds import Pace, Rounds
from xbench.measure.runner import Runner
from xbench.measure.tally import Tally
from xbench.measure.warmup import BOUND_NS, warm_up
from xbench.runtime.machine import measuring_cores


def measure_replicate(tally: Tally, crew: Crew, assistant: Assistant, rng: random.Random) -> None:
    entrants = enter(tally, crew, assistant)
    call_first(tally, entrants, measuring_cores(tally.case.threads))
    check_first_outputs(tally, entrants, assistant)
    names = {variant.name for variant in tally.case.variants}
    timed = [entrant for entrant in standing(entrants) if entrant.name in names]
    runners = _warm_up(tally, timed)
    _time_rounds(tally, standing(timed), runners, rng)
    for entrant in standing(timed):
        with at_own_risk(entrant.evidence):
            read_back(tally, entrant)
            if entrant.waits:
                time_device(entrant, runners[entrant.name])
    if not tally.replicates:
        start = time.monotonic()
        audit(tally, entrants, assistant)
        tally.audit_s = time.monotonic() - start
    for entrant in standing(timed):
        time_asides(tally, entrant)
    tally.replicates += 1
    for entrant in entrants:
        entrant.member.fresh, entrant.member.used = False, True


def _warm_up(tally: Tally, entrants: list[Entrant]) -> dict[str, Runner]:
    runners = {}
    for entrant in entrants:
        running_ns = entrant.first["wall_ns"] - entrant.first["compile_ns"]
        runner = Runner(entrant.name, entrant.worker, tally.case.policies, running_ns)
        runners[entrant.name] = runner
        with at_own_risk(entrant.evidence):
            warm_up(runner, min(BOUND_NS, max(tally.case.stopping.budget_s * 1e9 / 10, 0.3e9)))
        if not runner.settled:
            tally.add_note(f"{entrant.name} had not settled when its warm-up reached the bound.")
    return runners


def _time_rounds(
    tally: Tally, entrants: list[Entrant], runners: dict[str, Runner], rng: random.Random
) -> None:
    case, budget_ns = tally.case, tally.case.stopping.budget_s * 1e9
    pace = Pace(
        precision=case.stopping.precision,
        rounds_ns=max(0.2e9, budget_ns / 40),
        cycles_ns=max(4e9, budget_ns / 10),
        threaded=case.threads > 1,
    )
    rounds = Rounds([runners[entrant.name] for entrant in entrants], pace, rng)
    replicates = rounds.measure()
    tally.rounds_redone += rounds.redone
    tally.disturbed |= rounds.disturbed
    for name, share in rounds.uncounted.items() if not tally.replicates else ():
        tally.add_note(
            f"{name} collects in full too rarely to time; that would add about {share:.0%}. "
            "A larger --budget waits longer for it."
        )
    for name in rounds.growing:
        tally.add_note(
            f"The heap of {name} was still growing while it was timed, so its mean may be too "
            "high. A larger --budget waits longer for it to settle."
        )
    for entrant in entrants:
        runner = runners[entrant.name]
        if runner.failure:
            entrant.evidence.end(runner.failure.status, runner.failure.reason)
        else:
            entrant.evidence.replicates.append(replicates[entrant.name])
            entrant.evidence.singles_ns += runner.singles_ns
