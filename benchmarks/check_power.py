"""Simulates the slowdown that `xbench check` finds nine times in ten, and its false alarms.

Nothing is timed, and the draws are seeded. The log of each replicate's ratio is normal, and
xbench's own rules stop each look, ask for a second one, and judge. Expect under a minute.
"""

import argparse
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from xbench.analysis.precision import is_settled
from xbench.analysis.regressions import corrected_confidence, first_look, outcome_of, second_look
from xbench.analysis.statistics import log_interval
from xbench.model.cases import Stopping

COMPARISONS = (1, 10, 100)
POWER = 0.9
LOOKS = (first_look(Stopping()), second_look(Stopping()))

Draws = NDArray[np.float64]  # the ratios of identical code, by run, look and replicate


def is_regression(looks: list[list[float]], confidence: float) -> bool:
    for ratios, stopping in zip(looks, LOOKS, strict=True):
        stops = (count for count in range(1, len(ratios)) if is_settled(ratios[:count], stopping))
        interval = log_interval(ratios[: next(stops, len(ratios))], confidence)
        if (outcome := outcome_of(*interval, stopping.tolerance)) != "undecided":
            break
    return outcome == "regression"


def share_found(draws: Draws, percent: int, comparisons: int) -> float:
    confidence = corrected_confidence(comparisons)
    return fmean(
        is_regression(looks, confidence) for looks in (draws * (1 + percent / 100)).tolist()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000, help="for each row")
    parser.add_argument("--scatter", type=float, nargs="+", default=[1, 3, 5, 10], help="percent")
    parser.add_argument("--replicates", type=int, default=15, help="the most that a budget allows")
    arguments = parser.parse_args()
    print("| Scatter |", *(f"{count} compared |" for count in COMPARISONS), "False alarms of 1 |")
    print("|---" * (len(COMPARISONS) + 2) + "|")
    for percent in arguments.scatter:
        shape = (arguments.runs, len(LOOKS), arguments.replicates)
        draws = np.exp(np.random.default_rng(0).normal(0, percent / 100, shape))
        cells, size = [], round(100 * LOOKS[0].tolerance)
        for comparisons in COMPARISONS:
            while share_found(draws, size, comparisons) < POWER:
                size += 1
            cells.append(f"{size}% |")
        print(f"| {percent:g}% |", *cells, f"{share_found(draws, 0, 1):.1%} |", flush=True)


if __name__ == "__main__":
    main()
