"""Intervals and verdicts. Times and ratios are treated on the log scale."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from xbench.model.results import Verdict

# Stopping at the first narrow interval favours a luckily small spread, the more so the more looks
# there have been. Allowing only a share of the stated misses makes up for it: this number over the
# count, down to the least. benchmarks/interval_coverage.py shows that.
STOPPING_ALLOWANCE = 2.5
LEAST_ALLOWANCE = 0.25
# Fewer replicates than this often agree by luck, so they are not credited with less scatter than
# is usual between processes. That guards them better than the allowance, so theirs is milder.
TELLING_REPLICATES = 5
USUAL_SCATTER = 0.03
EARLY_ALLOWANCE = 0.8
# Neither a process's luck nor a busy machine makes such a gap, so one replicate can show it.
PLAIN_GAP = 3.0
VAGUE_SPAN = 100  # an interval whose ends are further apart than this is not worth quoting


def log_moments(values: Sequence[float]) -> tuple[float, float]:
    """The mean and the standard deviation of the logs. One value has no scatter."""
    logs = [math.log(value) for value in values]
    centre = fmean(logs)
    squares = math.fsum((each - centre) ** 2 for each in logs)
    return centre, math.sqrt(squares / max(len(logs) - 1, 1))


def half_width(count: int, scatter: float, confidence: float = 0.95) -> float:
    """Of the t interval for the mean of `count` logs. One value bounds nothing."""
    if count < 2:
        return math.inf
    allowance = max(STOPPING_ALLOWANCE / count, LEAST_ALLOWANCE)
    if count < TELLING_REPLICATES:
        scatter, allowance = max(scatter, USUAL_SCATTER), EARLY_ALLOWANCE
    quantile = _t_quantile(count - 1, 1 - allowance * (1 - confidence) / 2)
    return min(quantile * scatter / math.sqrt(count), 100)


@cache
def _t_quantile(freedom: int, level: float) -> float:
    from scipy.special import stdtrit  # slow to import, and the first table does not need it

    return float(stdtrit(freedom, level))


def log_interval(values: Sequence[float], confidence: float = 0.95) -> tuple[float, float, float]:
    """The geometric mean of positive `values`, and its interval."""
    centre, scatter = log_moments(values)
    half = half_width(len(values), scatter, confidence)
    return math.exp(centre), math.exp(centre - half), math.exp(centre + half)


def is_vague(low: float, high: float) -> bool:
    return high > VAGUE_SPAN * low


def paired_ratios(times: Sequence[float], baseline: Sequence[float]) -> list[float]:
    """Over the replicates that both took part in: a variant that leaves never returns."""
    return [time / base for time, base in zip(times, baseline, strict=False)]


def verdict(estimate: float, low: float, high: float, tolerance: float) -> Verdict:
    """For a ratio of times. Swapping the two sides swaps `faster` and `slower`, and no more."""
    if math.isinf(high) and not 1 / PLAIN_GAP < estimate < PLAIN_GAP:
        return "slower" if estimate > 1 else "faster"
    if low > 1 and estimate > 1 + tolerance / 2:
        return "slower"
    if high < 1 and estimate < 1 / (1 + tolerance / 2):
        return "faster"
    return "same" if low >= 1 / (1 + tolerance) and high <= 1 + tolerance else "undecided"
