"""Records as chart rows. Field names are fixed, so no name of a user's ever becomes a field.

Each row has `label`, `colour` and `text`; `value`, `low` and `high` where there are figures; and
`x` on a curve.
"""

from __future__ import annotations

import math

from xbench.analysis.ranking import why_not_comparable
from xbench.analysis.scaling import speedup
from xbench.analysis.sweeps import Sweep
from xbench.messages import printable
from xbench.model.results import Comparison, VariantResult
from xbench.report.charts.labels import ratio_text, variant_label
from xbench.report.charts.scales import Row, colour
from xbench.units import duration


def row(
    variant: VariantResult,
    text: str,
    value: float | None = None,
    interval: tuple[float, float] | None = None,
) -> Row:
    made: Row = {
        "label": printable(variant_label(variant)),
        "colour": colour(variant.language),
        "text": text,
    }
    if value is not None and 0 < value < math.inf:
        made["value"] = _rounded(value)
        if interval and 0 < interval[0] <= interval[1] < math.inf:
            made["low"], made["high"] = map(_rounded, interval)
    return made


def time_row(variant: VariantResult) -> Row:
    if (reason := why_not_comparable(variant)) or variant.time_ns is None:
        return row(variant, reason or "")
    return row(variant, duration(variant.time_ns), variant.time_ns, variant.time_ci)


def ratio_row(variant: VariantResult, baseline: str) -> Row:
    if (reason := why_not_comparable(variant)) or variant.ratio is None:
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
    if reason := why_not_comparable(variant):
        return row(variant, reason)
    if start is None or not start.comparable:
        return row(variant, "no time on the fewest threads")
    gain, interval = speedup(start, variant)
    if at_start:
        return row(variant, ratio_text(gain, None), gain, (1.0, 1.0))
    return row(variant, ratio_text(gain, interval), gain, interval)


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
