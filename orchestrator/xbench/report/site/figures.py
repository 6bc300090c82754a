"""Charts for pages. Altair builds each kind once, and the browser fills in its `$slots`.

Building a chart takes Altair tens of milliseconds, which a site of many thousand cannot spare.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from xbench.messages import printable
from xbench.report.charts import marks
from xbench.report.charts.scales import (
    COLOURS,
    NEUTRAL,
    Key,
    Row,
    Ruler,
    key_for,
    position_ruler,
    value_ruler,
)

Figure = dict[str, Any]


def library() -> dict[str, Any]:
    """What every page's script needs in order to draw."""
    ruler, key = Ruler(["$domain"], ["$ticks"]), Key(*([f"${name}"] for name in Key._fields))
    along = Ruler(["$xDomain"], ["$xTicks"])
    log, linear = (marks.swept(along, "$xTitle", log) for log in (True, False))
    charts = {
        "head-to-head": marks.dots(ruler, "either way", "← Julia faster   ·   Python faster →"),
        "times": marks.dots(ruler, "time", "$title"),
        "ratios": marks.dots(ruler, "ratio", "$title"),
        "boxes": marks.dots(ruler, "time", "$title", boxes=True),
        "time-log": marks.curves(log, ruler, key, "time", "$title"),
        "time-linear": marks.curves(linear, ruler, key, "time", "$title"),
        "ratio-log": marks.curves(log, ruler, key, "ratio", "$title"),
        "ratio-linear": marks.curves(linear, ruler, key, "ratio", "$title"),
        "speedup-log": marks.curves(log, ruler, key, "ratio", "$title", ideal=True),
        "history": marks.curves(marks.dated(), ruler, key, "time", "$title"),
    }
    return {
        "specs": {
            name: chart.properties(data={"name": "rows"}).to_dict(validate=False)
            for name, chart in charts.items()
        },
        "config": marks.CONFIG,
        "colours": COLOURS | {"": NEUTRAL},
        "ladders": _ladders(),
    }


def dots(kind: str, rows: Sequence[Row], title: str) -> Figure | None:
    return _figure(kind, rows, title, [1] if kind == "ratios" else [])


def curves(kind: str, rows: Sequence[Row], axis: str, title: str) -> Figure | None:
    along = position_ruler(rows) if rows else Ruler([1, 1], [])
    low, high = along.domain
    include: list[float] = [1, high / low] if kind == "speedup" else [1] if kind == "ratio" else []
    figure = _figure(f"{kind}-{'log' if low > 0 else 'linear'}", rows, title, include)
    slots = {"xDomain": along.domain, "xTicks": along.ticks, "xTitle": printable(axis)}
    return figure and figure | key_for(rows)._asdict() | slots


def history(rows: Sequence[Row]) -> Figure | None:
    figure = _figure("history", rows, "time per call", [])
    return figure and figure | key_for(rows)._asdict()


def _figure(kind: str, rows: Sequence[Row], title: str, include: list[float]) -> Figure | None:
    """None where there would be nothing to draw."""
    if not any("value" in row for row in rows):
        return None
    slots = value_ruler(rows, include)._asdict()
    return {"kind": kind, "rows": rows, "title": printable(title), **slots}


def _ladders() -> list[Ruler]:
    """Axes centred on 1, narrowest first. The browser takes the first that holds its data."""
    steps: list[tuple[float, list[float]]]
    steps = [(1.5, [1.2, 1.4]), (2.2, [1.5, 2]), (3.4, [1.5, 3]), (6, [2, 5]), (12, [3, 10])]
    steps += [(36, [5, 25]), (130, [10, 100]), (400, [10, 100]), (1500, [10, 100, 1000])]
    steps += [(2 * 10**power, [math.sqrt(10**power), 10**power]) for power in (4, 6, 12)]
    return [
        Ruler([1 / reach, reach], sorted([1, *ticks, *(1 / tick for tick in ticks)]))
        for reach, ticks in steps
    ]
