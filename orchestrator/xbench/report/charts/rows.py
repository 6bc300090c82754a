"""Records as chart rows. Field names are fixed, so no name of a user's ever becomes a field.

Each row has `label`, `colour` and `text`; `value`, `low` and `high` where there are figures; and
`x` on a curve.
"""

from __future__ import annotations

import math

from xbench.analysis.sweeps import Sweep
from xbench.model.results import Comparison, VariantResult
from xbench.report.charts.labels import ratio_text, why_no_ratio
from xbench.report.charts.scales import Row, colour
from xbench.report.tables import printable
from xbench.units import duration


def row(
    variant: VariantResult,
    text: str,
    value: float | None = None,
    interval: tuple[float, float] | None = None,
) -> Row:
    made: Row = {"label": printable(variant.name), "colour": colour(variant.language), "text": text}
    if value is not None and 0 < value < math.inf:
        made["value"] = _rounded(value)
        if interval and 0 < interval[0] <= interval[1] < math.inf:
            made["low"], made["high"] = map(_rounded, interval)
    return made


def time_row(variant: VariantResult) -> Row:
    if (reason := why_no_ratio(variant)) or variant.time_ns is None:
        return row(variant, reason or "")
    return row(variant, duration(variant.time_ns), variant.time_ns, variant.time_ci)


def ratio_row(variant: VariantResult, baseline: str) -> Row:
    if (reason := why_no_ratio(variant)) or variant.ratio is None:
        return row(variant, reason or "no ratio")
    text = "baseline" if variant.name == baseline else ratio_text(variant.ratio, variant.ratio_ci)
    return row(variant, text, variant.ratio, variant.ratio_ci)


def time_rows(comparison: Comparison) -> list[Row]:
    return [time_row(variant) for variant in comparison.variants]


def ratio_rows(comparison: Comparison) -> list[Row]:
    return [ratio_row(variant, comparison.baseline) for variant in comparison.variants]


def time_curves(sweep: Sweep) -> list[Row]:
    return [made | {"x": x} for x, comparison in sweep.points for made in time_rows(comparison)]


def ratio_curves(sweep: Sweep) -> list[Row]:
    return [made | {"x": x} for x, comparison in sweep.points for made in ratio_rows(comparison)]


def speedup_curves(sweep: Sweep) -> list[Row]:
    """Each variant against itself on the fewest threads of the sweep."""
    fewest, first = sweep.points[0]
    starts = {variant.name: variant for variant in first.variants}
    return [
        _speedup_row(variant, starts.get(variant.name), at_start=x == fewest) | {"x": x}
        for x, comparison in sweep.points
        for variant in comparison.variants
    ]


def _speedup_row(variant: VariantResult, start: VariantResult | None, at_start: bool) -> Row:
    if reason := why_no_ratio(variant):
        return row(variant, reason)
    if start is None or why_no_ratio(start) or not start.time_ns or not variant.time_ns:
        return row(variant, "no time on the fewest threads")
    speedup = start.time_ns / variant.time_ns
    interval = None
    if at_start:
        interval = (1.0, 1.0)
    elif start.time_ci and variant.time_ci:
        # The two times come from separate comparisons, so their errors add in quadrature.
        spread = math.exp(math.hypot(_half_width(start.time_ci), _half_width(variant.time_ci)))
        interval = (speedup / spread, speedup * spread)
    return row(variant, ratio_text(speedup, None if at_start else interval), speedup, interval)


def _half_width(interval: tuple[float, float]) -> float:
    return math.log(interval[1] / interval[0]) / 2


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
