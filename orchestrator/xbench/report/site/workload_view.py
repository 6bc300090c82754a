"""What a workload's page shows across its cases: the list of them, and their scaling curves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from xbench.analysis.ranking import TITLES
from xbench.analysis.scaling import changes_of_lead, mixed_variants
from xbench.analysis.sweeps import Sweep, size_sweeps, thread_sweeps
from xbench.messages import printable
from xbench.model.labels import Axes, axes_of, common_ground, differences, scalar
from xbench.model.results import Comparison
from xbench.report.charts import rows
from xbench.report.charts.scales import Row
from xbench.report.site import figures
from xbench.report.site.catalogue import Entry, Workload
from xbench.report.site.overview import remarks
from xbench.report.site.tables import Line, Table, table, time_cell
from xbench.report.sweep import sweep_sentences


def case_list(workload: Workload, names: Mapping[str, str]) -> Table:
    if workload.newest.imported_from:
        heads = ("Benchmark", "Time", "Median")
        return table(heads, map(_imported_line, workload.entries))
    places = [_named(axes_of(e.comparison), [e.comparison], names) for e in workload.entries]
    lines = (
        Line(
            title or entry.title,
            [entry.head_to_head.text, remarks(entry)],
            entry.head_to_head.winner,
            entry.path,
            entry.tags,
        )
        for title, entry in zip(differences(places), workload.entries, strict=True)
    )
    return table(("Case", "Faster, by", "Remarks"), lines)


def _imported_line(entry: Entry) -> Line:
    only = entry.comparison.variants[0]
    cells = [time_cell(only.time_ns), time_cell(only.median_ns)]
    return Line(entry.title, cells, only.language, entry.path)


def scaling(entries: Sequence[Entry], names: Mapping[str, str]) -> list[dict[str, Any]]:
    """A panel for each sweep. Results with different labels never share a curve."""
    kinds: dict[tuple[str, ...], list[Comparison]] = defaultdict(list)
    for entry in entries:
        kinds[entry.tags].append(entry.comparison)
    panels = []
    for tags, comparisons in sorted(kinds.items()):
        for find, panel in ((size_sweeps, _size_panel), (thread_sweeps, _thread_panel)):
            sweeps = sorted(find(comparisons), key=lambda sweep: -len(sweep.points))
            places = [_named(s.place, [one for _, one in s.points], names) for s in sweeps]
            for sweep, own in zip(sweeps, differences(places), strict=True):
                shared = {"own": own, "shared": common_ground(places), "tags": tags}
                panels.append(panel(sweep) | shared)
    return panels


def _named(place: Axes, comparisons: Sequence[Comparison], names: Mapping[str, str]) -> Axes:
    return place | {
        "machine": ", ".join(sorted({names[c.machine.machine_id] for c in comparisons}))
    }


def _size_panel(sweep: Sweep) -> dict[str, Any]:
    times, ratios = rows.time_curves(sweep), rows.ratio_curves(sweep)
    baseline = sweep.points[0][1].baseline
    return {
        "title": f"Time against {sweep.axis}",
        "sentences": _sentences(sweep),
        "figures": [
            figures.curves("time", times, sweep.axis, "mean time per call"),
            figures.curves("ratio", ratios, sweep.axis, f"time ÷ {baseline}"),
        ],
        "tables": [_curve_table(sweep.axis, times), _curve_table(sweep.axis, ratios)],
    }


def _thread_panel(sweep: Sweep) -> dict[str, Any]:
    speedups = rows.speedup_curves(sweep)
    return {
        "title": "Speed-up against threads",
        "sentences": _sentences(sweep),
        "figures": [figures.curves("speedup", speedups, "threads", "speed-up (grey: ideal)")],
        "tables": [_curve_table("threads", speedups)],
    }


def _sentences(sweep: Sweep) -> list[str]:
    mixed = [
        f"Take care: the points of {name} were measured with different code or hosts."
        for name in mixed_variants(sweep)
    ]
    leads = [
        f"The lead passes from {TITLES[low.language]}'s best to {TITLES[high.language]}'s best "
        f"between {sweep.axis} = {scalar(low.at)} and {scalar(high.at)}."
        for low, high in changes_of_lead(sweep)
    ]
    return [*mixed, *leads, *map(printable, sweep_sentences(sweep))]


def _curve_table(axis: str, points: Sequence[Row]) -> Table:
    variants = list(dict.fromkeys(point["label"] for point in points))
    texts: dict[float, dict[str, str]] = defaultdict(dict)
    for point in points:
        texts[point["x"]][point["label"]] = point["text"]
    lines = (Line(scalar(x), [at.get(name, "") for name in variants]) for x, at in texts.items())
    return table((axis, *variants), lines)
