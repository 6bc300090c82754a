"""Simulates the slowdown that `xbench check` finds nine times in ten, and its false alarms.

Nothing is timed, and the draws are seeded. The log of each replicate's ratio is normal, and
xbench's own rules stop each look, ask for a second one, and judge. Expect under a minute.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from xbench.analysis.regressions import corrected_confidence, outcome_of, second_look
from xbench.analysis.statistics import is_precise, log_interval
from xbench.model.cases import Stopping

COMPARISONS = (1, 10, 100)
POWER = 0.9
STOPPING = Stopping()

Interval = tuple[float, float, float]


def look(rng: np.random.Generator, scatter: float, stopping: Stopping, most: int) -> list[float]:
    """The ratios of identical code. A slowdown multiplies them, and stops at the same one."""
    ratios = np.exp(rng.normal(0, scatter, most)).tolist()
    stops = (count for count in range(1, most) if is_precise(ratios[:count], stopping.precision))
    return ratios[: next(stops, most)]


def is_regression(looks: Sequence[Interval], slowdown: float) -> bool:
    for interval in looks:
        outcome = outcome_of(*(bound * (1 + slowdown) for bound in interval), STOPPING.tolerance)
        if outcome != "undecided":
            break
    return outcome == "regression"


def share_found(runs: Sequence[Sequence[Interval]], slowdown: float) -> float:
    return sum(is_regression(looks, slowdown) for looks in runs) / len(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000, help="for each row")
    parser.add_argument("--scatter", type=float, nargs="+", default=[1, 3, 5, 10], help="percent")
    parser.add_argument("--replicates", type=int, default=15, help="the most that a budget allows")
    arguments = parser.parse_args()
    print("| Scatter |", *(f"{count} compared |" for count in COMPARISONS), "False alarms of 1 |")
    print("|---" * (len(COMPARISONS) + 2) + "|")
    for percent in arguments.scatter:
        rng, rules = np.random.default_rng(0), (STOPPING, second_look(STOPPING))
        drawn = [
            [look(rng, percent / 100, stopping, arguments.replicates) for stopping in rules]
            for _ in range(arguments.runs)
        ]
        cells, alarms = [], []
        for confidence in map(corrected_confidence, COMPARISONS):
            runs = [[log_interval(ratios, confidence) for ratios in looks] for looks in drawn]
            found = (size for size in range(1, 1000) if share_found(runs, size / 100) >= POWER)
            cells.append(f"{next(found)}% |")
            alarms.append(share_found(runs, 0))
        print(f"| {percent:g}% |", *cells, f"{alarms[0]:.1%} |", flush=True)


if __name__ == "__main__":
    main()
