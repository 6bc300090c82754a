"""Which variants may be compared, which is a language's best, and when a lead pays off.

The view `best` in store/views.py is `best_of` in SQL.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from xbench.analysis.findings import WITHOUT_RATIO
from xbench.analysis.statistics import log_interval, paired_ratios, verdict
from xbench.model.languages import LANGUAGES
from xbench.model.results import Comparison, Finding, VariantResult, Verdict
from xbench.units import digits

TITLES: dict[str, str] = {name: traits.title for name, traits in LANGUAGES.items()}


@dataclass(frozen=True)
class HeadToHead:
    """Julia's best against Python's. `ratio` is Julia's time over Python's, as is the verdict."""

    julia: VariantResult | None
    python: VariantResult | None
    text: str
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    verdict: Verdict | None = None

    @property
    def winner(self) -> str:
        return {"faster": "julia", "slower": "python"}.get(self.verdict or "", "")

    @property
    def names(self) -> set[str]:
        return {best.name for best in (self.julia, self.python) if best}


def skipped_work(findings: Iterable[Finding]) -> str | None:
    """The code of the finding, if any, that says a time is not of the whole work."""
    return next((f.code for f in findings if f.code in WITHOUT_RATIO and not f.accepted), None)


def is_comparable(variant: VariantResult) -> bool:
    """What a new record's `comparable` is. Everything else reads that field."""
    timed = variant.status == "ok" and 0 < (variant.time_ns or 0) < math.inf
    return timed and not skipped_work(variant.findings)


def why_not_comparable(variant: VariantResult) -> str | None:
    """The status or finding that keeps a variant's time from being compared, if any."""
    if variant.status != "ok":
        return variant.status
    return None if variant.comparable else skipped_work(variant.findings) or "no time"


def fastest(variants: Iterable[VariantResult]) -> VariantResult | None:
    comparable = (variant for variant in variants if variant.comparable)
    return min(comparable, key=lambda variant: (variant.time_ns, variant.name), default=None)


def best_of(comparison: Comparison, language: str) -> VariantResult | None:
    """A language's best: the fastest of its comparable contenders."""
    return fastest(_contenders(comparison, language))


def break_even(winner: VariantResult, loser: VariantResult, startup: bool = False) -> int | None:
    """The calls, the first among them, after which the winner is ahead in all: 0 if at once.

    None if it is no faster, or a first call was not timed.
    """
    saving = (loser.time_ns or 0) - (winner.time_ns or math.inf)
    if winner.first_call_ns is None or loser.first_call_ns is None or saving <= 0:
        return None
    debt = winner.first_call_ns - loser.first_call_ns
    if startup:
        debt += (winner.startup_ns or 0) - (loser.startup_ns or 0)
    return 1 + math.ceil(debt / saving) if debt > 0 else 0


def head_to_head(comparison: Comparison) -> HeadToHead:
    julia, python = best_of(comparison, "julia"), best_of(comparison, "python")
    if not (julia and julia.time_ns and python and python.time_ns):
        lacking = [name for name in TITLES if not best_of(comparison, name)]
        return HeadToHead(julia, python, "; ".join(_absence(comparison, name) for name in lacking))
    ratio = julia.time_ns / python.time_ns
    interval = _interval(comparison, julia, python, ratio)
    judged = verdict(ratio, *interval, comparison.tolerance) if interval else None
    return HeadToHead(julia, python, _words(ratio, interval, judged), ratio, interval, judged)


def _contenders(comparison: Comparison, language: str) -> list[VariantResult]:
    return [v for v in comparison.variants if (v.language, v.role) == (language, "contender")]


def _absence(comparison: Comparison, language: str) -> str:
    reasons = {why_not_comparable(variant) or "" for variant in _contenders(comparison, language)}
    return f"{TITLES[language]}: {', '.join(sorted(reasons)) or 'no variant'}"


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
    centre, low, high = log_interval(paired_ratios(ours, theirs))
    return (ratio * low / centre, ratio * high / centre)


def _words(ratio: float, interval: tuple[float, float] | None, judged: Verdict | None) -> str:
    ahead = "Julia" if ratio < 1 else "Python"
    lead = digits(max(ratio, 1 / ratio))
    if interval is None:
        return f"{ahead} {lead}× (no interval)"
    low, high = (1 / interval[1], 1 / interval[0]) if ratio < 1 else interval
    figures = f"{ahead} {lead}× ({digits(low)}–{digits(high)})"
    return figures if judged in ("faster", "slower") else f"{judged}: {figures}"
