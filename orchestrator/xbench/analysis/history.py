"""The change between two figures that were not measured side by side."""

from __future__ import annotations

import math
from dataclasses import dataclass

from xbench.analysis.statistics import verdict
from xbench.model.results import Comparison, VariantResult, Verdict

DEFAULT_MARGIN = 0.03  # for a machine with no selftest

Measured = tuple[Comparison, VariantResult]


@dataclass(frozen=True)
class Change:
    """New over old. Without an interval there is no verdict."""

    estimate: float
    interval: tuple[float, float] | None = None
    verdict: Verdict | None = None


def ratio_allowance(margin: float) -> float:
    """The margin is how far one run's ratio wanders, and here there are two."""
    return math.sqrt(2) * margin


def time_allowance(margin: float) -> float:
    """What slows the whole machine cancels out of a ratio, but not out of a time."""
    return max(5 * margin, 0.05)


def why_unjudged(old: Measured, new: Measured) -> str | None:
    """Why no allowance for drift can make these two comparable."""
    if old[0].machine.machine_id != new[0].machine.machine_id:
        return "other machine"
    if old[0].imported_from or new[0].imported_from:
        return "imported"
    if old[1].host != new[1].host:
        return "other host"
    return "provisional" if old[0].provisional or new[0].provisional else None


def time_change(old: Measured, new: Measured, margin: float) -> Change | None:
    intervals = (old[1].time_ci, new[1].time_ci)
    return _change(old, new, (old[1].time_ns, new[1].time_ns), intervals, time_allowance(margin))


def ratio_change(old: Measured, new: Measured, margin: float) -> Change | None:
    """Of the ratio to the baseline, where both runs had the same one."""
    if old[0].baseline != new[0].baseline or new[1].name == new[0].baseline:
        return None
    intervals = (old[1].ratio_ci, new[1].ratio_ci)
    return _change(old, new, (old[1].ratio, new[1].ratio), intervals, ratio_allowance(margin))


def _change(
    old: Measured,
    new: Measured,
    figures: tuple[float | None, float | None],
    intervals: tuple[tuple[float, float] | None, ...],
    allowance: float,
) -> Change | None:
    before, after = figures
    if not (before and after and old[1].status == new[1].status == "ok"):
        return None
    estimate = after / before
    widths = [math.log(each[1] / each[0]) / 2 for each in intervals if each and each[0] > 0]
    if len(widths) < 2 or why_unjudged(old, new):
        return Change(estimate)
    factor = math.exp(math.hypot(*widths)) * (1 + allowance)
    low, high = estimate / factor, estimate * factor
    return Change(estimate, (low, high), verdict(estimate, low, high, new[0].tolerance))


def what_changed(old: VariantResult, new: VariantResult) -> list[str]:
    """The likely causes of a change that the records can show."""
    found = ["code"] if old.source and new.source and old.source.sha256 != new.source.sha256 else []
    both = [name for name in new.software if name in old.software]
    return found + [name for name in both if old.software[name] != new.software[name]]
