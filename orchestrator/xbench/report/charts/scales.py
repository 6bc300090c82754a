"""Axis ranges, ticks and colours, worked out from the rows that a chart will show."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Row = dict[str, Any]

# Purple and orange stay apart in every common colour blindness, on white and on black.
COLOURS = {"julia": "#8b5fd6", "python": "#d97706"}
NEUTRAL = "#7d8590"

_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
_DASHES = ([1, 0], [6, 3], [2, 2], [9, 3, 2, 3], [12, 4])


class Ruler(NamedTuple):
    domain: list[Any]
    ticks: list[Any]


class Key(NamedTuple):
    """The look of each variant: its language's colour, and a shape and dash of its own."""

    names: list[Any]
    colours: list[Any]
    shapes: list[Any]
    dashes: list[Any]


def colour(language: str) -> str:
    return COLOURS.get(language, NEUTRAL)


def key_for(rows: Sequence[Row]) -> Key:
    key = Key([], [], [], [])
    seen: Counter[str] = Counter()
    drawn = {row["label"]: row["colour"] for row in rows if "value" in row}
    for name, shade in sorted(drawn.items()):
        key.names.append(name)
        key.colours.append(shade)
        key.shapes.append(_SHAPES[seen[shade] % len(_SHAPES)])
        key.dashes.append(_DASHES[seen[shade] % len(_DASHES)])
        seen[shade] += 1
    return key


def value_ruler(rows: Sequence[Row], include: Iterable[float] = ()) -> Ruler:
    """A log axis that holds every value and interval, and is never so short as to inflate noise."""
    values = [v for row in rows for name in ("value", "low", "high") if (v := row.get(name))]
    values = [*values, *include] or [1.0]
    low, high = min(values), max(values)
    room = max((high / low) ** 0.06, math.sqrt(2.6 * low / high))
    return Ruler([low / room, high * room], log_ticks(low / room, high * room))


def position_ruler(rows: Sequence[Row]) -> Ruler:
    """The swept axis, with ticks at the measured positions where they fit."""
    positions = sorted({row["x"] for row in rows})
    low, high = positions[0], positions[-1]
    if low <= 0:
        return Ruler([low, high], positions[:: math.ceil(len(positions) / 6)])
    ticks = positions if len(positions) <= 6 else log_ticks(low, high)
    return Ruler([low, high], ticks if len(ticks) > 1 else [low, high])


def log_ticks(low: float, high: float) -> list[float]:
    """The finest ladder of round numbers that puts at most six ticks in the range."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [t for p in powers for s in steps if low <= (t := float(f"{s}e{p}")) <= high]
        if len(ticks) <= 6:
            return ticks
    stride = math.ceil(len(ticks) / 6)
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def ladders() -> list[Ruler]:
    """Axes centred on 1, narrowest first. A chart takes the first that holds its data."""
    steps: list[tuple[float, list[float]]]
    steps = [(1.5, [1.2, 1.4]), (2.2, [1.5, 2]), (3.4, [1.5, 3]), (6, [2, 5]), (12, [3, 10])]
    steps += [(36, [5, 25]), (130, [10, 100]), (400, [10, 100]), (1500, [10, 100, 1000])]
    steps += [(2 * 10**power, [math.sqrt(10**power), 10**power]) for power in (4, 6, 12)]
    return [
        Ruler([1 / reach, reach], sorted([1, *ticks, *(1 / tick for tick in ticks)]))
        for reach, ticks in steps
    ]
