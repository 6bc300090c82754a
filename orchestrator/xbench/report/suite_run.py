"""What `xbench run` says before measuring, and after the tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from xbench.commands.run import Plan
from xbench.commands.session import Outcome
from xbench.model.cases import Case
from xbench.model.identity import case_id, series_id
from xbench.model.results import Comparison
from xbench.report.listing import pairs, wrapped
from xbench.report.progress import roughly
from xbench.units import plural

MAX_LISTED = 10


def plan_facts(plan: Plan) -> dict[str, Any]:
    return {
        "suite": plan.suite.name,
        "estimated_s": plan.estimated_s,
        "cases": [_facts(*pair) for pair in zip(plan.cases, plan.obstacles, strict=True)],
    }


def plan_lines(plan: Plan) -> Iterator[str]:
    for case, reason in zip(plan.cases, plan.obstacles, strict=True):
        yield from wrapped(_name(case), hang=4)
        if reason:
            yield from wrapped(f"skipped: {reason}", "  ")
    skipped = len(plan.cases) - len(plan.measurable)
    counts = plural(len(plan.cases), "case") + (f", {skipped:,} skipped here" if skipped else "")
    yield ""
    yield from wrapped(f"{plan.suite.name}: {counts}.")
    if plan.measurable:
        yield f"Estimated time: {roughly(plan.estimated_s)}, or more with slow calls or noise."


def closing_lines(plan: Plan, outcome: Outcome) -> Iterator[str]:
    """The tables of a long suite scroll away, so what went wrong is said again at the end."""
    states = Counter(map(_state, outcome.comparisons))
    states["unfinished"] += len(plan.suite.cases) - len({c.case_id for c in outcome.comparisons})
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    total = plural(len(plan.suite.cases), "case")
    yield from wrapped(f"{plan.suite.name}, run {outcome.run.run_id}: {total}; {counts}.")
    failures = [
        f"{variant.status}: {variant.name} in {_name(comparison)}"
        for comparison in outcome.comparisons
        for variant in comparison.variants
        if variant.status not in ("ok", "skipped")
    ]
    for failure in failures[:MAX_LISTED]:
        yield from wrapped(failure, "  ")
    if len(failures) > MAX_LISTED:
        yield f"  and {len(failures) - MAX_LISTED:,} more"


def _state(comparison: Comparison) -> str:
    statuses = {variant.status for variant in comparison.variants}
    if statuses - {"ok", "skipped"}:
        return "with a failure"
    if not comparison.complete:
        return "unfinished"
    return "measured" if "ok" in statuses else "skipped"


def _name(case: Case | Comparison) -> str:
    words = [case.workload, pairs(case.params), case.mode, case.device, case.dtype]
    words += [plural(case.threads, "thread"), pairs(case.labels)]
    return " ".join(filter(None, words))


def _facts(case: Case, skip_reason: str | None) -> dict[str, Any]:
    keys = ("workload", "params", "mode", "device", "dtype", "threads", "labels", "baseline")
    return {
        "case_id": case_id(case),
        **{key: getattr(case, key) for key in keys},
        "variants": [{"name": v.name, "series_id": series_id(case, v)} for v in case.variants],
        "command": case.command,
        "skip_reason": skip_reason,
    }
