"""Finds the sweeps in a set of comparisons: runs of cases that differ along one axis alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xbench.model.results import Comparison
from xbench.report.charts.labels import Axes, axes_of


@dataclass(frozen=True)
class Sweep:
    axis: str  # a parameter's name, or "threads"
    place: Axes  # what is held fixed
    points: tuple[tuple[float, Comparison], ...]  # in rising order


def size_sweeps(comparisons: Sequence[Comparison]) -> list[Sweep]:
    """Sweeps of numeric parameters. A grid is cut along the parameter with most values."""
    values: dict[str, set[float]] = defaultdict(set)
    for comparison in comparisons:
        for name in comparison.params:
            if (number := _number(comparison, name)) is not None:
                values[name].add(number)
    sweeps: list[Sweep] = []
    covered: set[int] = set()
    for name in sorted(values, key=lambda name: (-len(values[name]), -max(values[name]))):
        for sweep in _along(comparisons, name, f"param:{name}", _number):
            members = {id(comparison) for _, comparison in sweep.points}
            if not members <= covered:
                sweeps.append(sweep)
                covered |= members
    return sweeps


def thread_sweeps(comparisons: Sequence[Comparison]) -> list[Sweep]:
    return _along(comparisons, "threads", "threads", lambda comparison, _: comparison.threads)


def _number(comparison: Comparison, name: str) -> float | None:
    value = comparison.params.get(name)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _along(
    comparisons: Sequence[Comparison],
    name: str,
    axis: str,
    position: Callable[[Comparison, str], float | None],
) -> list[Sweep]:
    places: dict[frozenset[tuple[str, str]], Axes] = {}
    lines: dict[frozenset[tuple[str, str]], dict[float, Comparison]] = defaultdict(dict)
    for comparison in sorted(comparisons, key=lambda comparison: comparison.measured_at):
        if (x := position(comparison, name)) is None:
            continue
        place = axes_of(comparison)
        del place[axis]
        key = frozenset(place.items())
        places[key] = place
        lines[key][x] = comparison
    return [
        Sweep(name, places[key], tuple(sorted(line.items())))
        for key, line in lines.items()
        if len(line) > 1
    ]
