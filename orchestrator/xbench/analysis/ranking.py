"""Julia's best variant against Python's best, within one comparison."""

from __future__ import annotations

import re
from dataclasses import dataclass

from xbench.analysis.statistics import log_interval, verdict
from xbench.model.results import Comparison, VariantResult, Verdict
from xbench.report.charts.labels import why_no_ratio
from xbench.units import digits

# A control is a second draw of the same code, and a call from Python is both languages at once.
_NOT_A_CONTENDER = re.compile(r"(#\d+| \(from Python\))$")


@dataclass(frozen=True)
class HeadToHead:
    """`ratio` is Julia's time over Python's, and the verdict is Julia's."""

    julia: VariantResult | None
    python: VariantResult | None
    text: str
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    verdict: Verdict | None = None

    @property
    def winner(self) -> str:
        return {"faster": "julia", "slower": "python"}.get(self.verdict or "", "")


def head_to_head(comparison: Comparison) -> HeadToHead:
    julia, python = _best(comparison, "julia"), _best(comparison, "python")
    if not (julia and julia.time_ns and python and python.time_ns):
        lacking = [name for name, best in (("julia", julia), ("python", python)) if not best]
        return HeadToHead(julia, python, "; ".join(_absence(comparison, name) for name in lacking))
    ratio = julia.time_ns / python.time_ns
    interval = _interval(comparison, julia, python, ratio)
    judged = verdict(ratio, *interval, comparison.tolerance) if interval else None
    return HeadToHead(julia, python, _words(ratio, interval, judged), ratio, interval, judged)


def _contenders(comparison: Comparison, language: str) -> list[VariantResult]:
    return [
        variant
        for variant in comparison.variants
        if variant.language == language and not _NOT_A_CONTENDER.search(variant.name)
    ]


def _best(comparison: Comparison, language: str) -> VariantResult | None:
    timed = [variant for variant in _contenders(comparison, language) if not why_no_ratio(variant)]
    return min(timed, key=lambda variant: variant.time_ns or 0, default=None)


def _absence(comparison: Comparison, language: str) -> str:
    reasons = {why_no_ratio(variant) or "" for variant in _contenders(comparison, language)}
    return f"{language.title()}: {', '.join(sorted(reasons)) or 'no variant'}"


def _interval(
    comparison: Comparison, julia: VariantResult, python: VariantResult, ratio: float
) -> tuple[float, float] | None:
    if comparison.provisional:
        return None
    if python.name == comparison.baseline and julia.ratio_ci:
        return julia.ratio_ci
    if julia.name == comparison.baseline and python.ratio_ci:
        return (1 / python.ratio_ci[1], 1 / python.ratio_ci[0])
    ours, theirs = julia.replicate_times_ns, python.replicate_times_ns
    if len(ours) != len(theirs) or len(ours) < 2 or min(*ours, *theirs) <= 0:
        return None
    centre, low, high = log_interval([a / b for a, b in zip(ours, theirs, strict=True)])
    return (ratio * low / centre, ratio * high / centre)


def _words(ratio: float, interval: tuple[float, float] | None, judged: Verdict | None) -> str:
    ahead = "Julia" if ratio < 1 else "Python"
    lead = digits(max(ratio, 1 / ratio))
    if interval is None:
        return f"{ahead} {lead}× (no interval)"
    low, high = (1 / interval[1], 1 / interval[0]) if ratio < 1 else interval
    figures = f"{ahead} {lead}× ({digits(low)}–{digits(high)})"
    return figures if judged in ("faster", "slower") else f"{judged}: {figures}"
