"""Finds the sweeps in a set of comparisons: runs of cases that differ along one axis alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xbench.model.labels import Axes, axes_of
from xbench.model.results import Comparison

_Points = list[tuple[float, Comparison]]


@dataclass(frozen=True)
class Sweep:
    axis: str  # a parameter's name, or "threads"
    place: Axes  # what is held fixed
    points: tuple[tuple[float, Comparison], ...]  # in rising order

    @property
    def of_threads(self) -> bool:
        return "threads" not in self.place


def sweeps_in(comparisons: Sequence[Comparison]) -> list[Sweep]:
    return size_sweeps(comparisons) + thread_sweeps(comparisons)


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
    """A cluster spreads one sweep over computers of one kind, so those share a curve.

    If two of them measured the same point, each computer has a curve of its own.
    """
    placed = [(x, each) for each in comparisons if (x := position(each, name)) is not None]
    placed.sort(key=lambda point: point[1].measured_at)
    lines = []
    for place, points in _grouped(placed, axis, by_kind=True):
        repeated = len({(x, each.machine.machine_id) for x, each in points}) > len(dict(points))
        lines += _grouped(points, axis, by_kind=False) if repeated else [(place, points)]
    sweeps = [Sweep(name, place, tuple(sorted(dict(points).items()))) for place, points in lines]
    return [sweep for sweep in sweeps if len(sweep.points) > 1]


def _grouped(points: _Points, axis: str, by_kind: bool) -> list[tuple[Axes, _Points]]:
    groups: dict[frozenset[tuple[str, str]], tuple[Axes, _Points]] = {}
    for x, comparison in points:
        place = axes_of(comparison)
        del place[axis]
        if by_kind:
            place["machine"] = f"{comparison.machine.cpu} ({comparison.machine.kind})"
        groups.setdefault(frozenset(place.items()), (place, []))[1].append((x, comparison))
    return list(groups.values())
