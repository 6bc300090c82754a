"""The plan of a suite's run: what is left to measure, and what it finished before a resume."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from xbench.commands.session import Executor, execute, new_run, refuse_impossible
from xbench.measure.admission import obstacle
from xbench.measure.batch import Update, estimate_seconds
from xbench.messages import Say
from xbench.model.cases import Case, DeviceSpec
from xbench.model.identity import case_id
from xbench.model.outcomes import Outcome
from xbench.model.results import Comparison, Run
from xbench.spec.options import Options
from xbench.spec.suite.loader import Suite, load_suite
from xbench.store.read import load_run, load_runs
from xbench.units import plural


@dataclass(frozen=True)
class Plan:
    suite: Suite
    db: Path
    cases: tuple[Case, ...]  # those not yet finished
    resumed: Run | None = None
    finished: tuple[Comparison, ...] = ()

    @cached_property
    def obstacles(self) -> list[str | None]:
        """For each case, why this machine would skip it."""
        return [obstacle(case) for case in self.cases]

    @cached_property
    def measurable(self) -> list[Case]:
        return [case for case, reason in zip(self.cases, self.obstacles, strict=True) if not reason]

    @cached_property
    def estimated_s(self) -> float:
        return estimate_seconds(self.measurable)


def plan_suite(
    name: str,
    options: Options,
    tags: Sequence[str],
    db: Path,
    resume: bool,
    say: Say,
    here: bool = True,
) -> Plan:
    """`here` is False when other machines will measure, so this one's limits do not count."""
    suite = load_suite(name, options, tags)
    first = suite.cases[0]
    # A suite is written for many machines, so what it asks of one that lacks it is only skipped.
    portable = first.device != "cpu" or first.device_spec != DeviceSpec() or first.skip_reason
    if here and (options.device is not None or (len(suite.cases) == 1 and not portable)):
        refuse_impossible(suite.cases)
    plan = Plan(suite, db, suite.cases)
    return _resumed(plan, say) if resume else plan


def carry_out(
    plan: Plan, command: str, on_update: Update, say: Say, executor: Executor | None = None
) -> Outcome:
    run = plan.resumed or new_run(command, plan.suite.name)
    if not plan.cases and run.status == "done":
        return Outcome(run, list(plan.finished))
    outcome = execute(plan.cases, run, plan.db, on_update, say, executor)
    position = {case_id(case): index for index, case in enumerate(plan.suite.cases)}
    together = sorted([*plan.finished, *outcome.comparisons], key=lambda c: position[c.case_id])
    return replace(outcome, comparisons=together)


def _resumed(plan: Plan, say: Say) -> Plan:
    runs = load_runs(plan.db, say) if plan.db.exists() else []
    earlier = [run for run in runs if run.suite == plan.suite.name]
    if not earlier:
        say(f"There is no run of {plan.suite.name} in {plan.db} to resume, so this is a new one.")
        return plan
    run, stored = load_run(plan.db, earlier[-1].run_id, say, slices=False)
    wanted = {case_id(case): case for case in plan.cases}
    finished = {
        comparison.case_id: comparison
        for comparison in stored
        if comparison.complete and comparison.case_id in wanted
    }
    say(
        f"Resuming run {run.run_id} ({run.command}), "
        f"with {len(finished):,} of {plural(len(wanted), 'case')} done."
    )
    left = tuple(case for key, case in wanted.items() if key not in finished)
    done = tuple(finished[key] for key in wanted if key in finished)
    return replace(plan, cases=left, resumed=run, finished=done)
