"""Simulates how often the 95% interval holds the true ratio, with xbench's own stopping rule.

Nothing is timed, and the draws are seeded. Under drift, the truth is the mean ratio while the run
lasted, which is all that an interval claims. Expect about a minute and a half.
"""

import argparse
import math
from collections.abc import Callable

import numpy as np
from harness import header, row
from numpy.typing import NDArray

from xbench.analysis.statistics import is_precise, log_interval
from xbench.model.cases import Stopping

Array = NDArray[np.float64]
Draw = Callable[[np.random.Generator, int], Array]

MOST_REPLICATES = 40  # stands for the budget


def normal(rng: np.random.Generator, count: int) -> Array:
    return rng.standard_normal(count)


def heavy_tails(rng: np.random.Generator, count: int) -> Array:
    return rng.standard_t(3, count) / math.sqrt(3)


def one_sided(rng: np.random.Generator, count: int) -> Array:
    """One replicate in ten is slowed on one side only, by four deviations on average."""
    delays = (rng.random(count) < 0.1) * rng.exponential(4, count)
    return (rng.standard_normal(count) + delays - 0.4) / math.sqrt(4.04)


def no_drift(rng: np.random.Generator, count: int) -> Array:
    return np.zeros(count)


def random_walk(rng: np.random.Generator, count: int) -> Array:
    return np.cumsum(0.3 * rng.standard_normal(count))


def trend(rng: np.random.Generator, count: int) -> Array:
    return 0.1 * np.arange(count)


# Noise has mean 0 and deviation 1, and drift is in the same unit.
SCENARIOS: dict[str, tuple[Draw, Draw]] = {
    "normal noise": (normal, no_drift),
    "heavy tails (t, 3 degrees)": (heavy_tails, no_drift),
    "one-sided outliers": (one_sided, no_drift),
    "a steady trend": (normal, trend),
    "heavy tails and a random walk": (heavy_tails, random_walk),
}


def one_run(noise: Array, drift: Array) -> tuple[bool, int]:
    """Whether the interval held the truth, and after how many replicates."""
    ratios, precision = np.exp(noise + drift).tolist(), Stopping().precision
    stops = (n for n in range(1, len(ratios)) if is_precise(ratios[:n], precision))
    count = next(stops, len(ratios))
    _, low, high = log_interval(ratios[:count])
    return low <= math.exp(drift[:count].mean()) <= high, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="for each row")
    parser.add_argument("--noise", type=float, nargs="+", default=[1, 3, 5], help="in percent")
    arguments = parser.parse_args()
    header("Simulated comparisons. The percentage is the deviation of one replicate's ratio.")
    for name, draws in SCENARIOS.items():
        for percent in arguments.noise:
            rng = np.random.default_rng(0)
            runs = [
                one_run(*(percent / 100 * draw(rng, MOST_REPLICATES) for draw in draws))
                for _ in range(arguments.runs)
            ]
            share, replicates = np.mean(runs, axis=0)
            figure = f"{share:.1%} of {len(runs):,} runs, with {replicates:.1f} replicates each"
            row(f"Coverage under {name}, {percent:g}%", figure, "at least 93%", share >= 0.93)


if __name__ == "__main__":
    main()
