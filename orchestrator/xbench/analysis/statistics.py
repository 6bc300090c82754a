"""Intervals and verdicts. Times and ratios are treated on the log scale."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from xbench.model.results import Verdict

MIN_REPLICATES = 5
# Stopping at the first narrow interval favours a luckily small spread. Allowing only this share of
# the stated misses makes up for it; benchmarks/interval_coverage.py shows that.
STOPPING_ALLOWANCE = 0.8


def log_interval(values: Sequence[float], confidence: float = 0.95) -> tuple[float, float, float]:
    """The geometric mean of positive `values`, and its t interval. One value bounds nothing."""
    logs = [math.log(value) for value in values]
    centre = fmean(logs)
    if len(logs) < 2:
        return math.exp(centre), 0.0, math.inf
    from scipy.special import stdtrit  # slow to import, and the first table does not need it

    quantile = float(stdtrit(len(logs) - 1, 1 - STOPPING_ALLOWANCE * (1 - confidence) / 2))
    half = min(quantile * stdev(logs) / math.sqrt(len(logs)), 100)
    return math.exp(centre), math.exp(centre - half), math.exp(centre + half)


def paired_ratios(times: Sequence[float], baseline: Sequence[float]) -> list[float]:
    return [time / base for time, base in zip(times, baseline, strict=True)]


def is_precise(ratios: Sequence[float], precision: float) -> bool:
    """The stopping rule."""
    if len(ratios) < MIN_REPLICATES:
        return False
    estimate, _, high = log_interval(ratios)
    return high / estimate <= 1 + precision


def verdict(estimate: float, low: float, high: float, tolerance: float) -> Verdict:
    """For a ratio of times. Swapping the two sides swaps `faster` and `slower`, and no more."""
    if low > 1 and estimate > 1 + tolerance / 2:
        return "slower"
    if high < 1 and estimate < 1 / (1 + tolerance / 2):
        return "faster"
    return "same" if low >= 1 / (1 + tolerance) and high <= 1 + tolerance else "undecided"
