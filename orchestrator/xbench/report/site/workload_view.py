"""What a workload's page shows across its cases: the list of them, and their scaling curves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from xbench.analysis.ranking import head_to_head
from xbench.analysis.sweeps import Sweep, size_sweeps, thread_sweeps
from xbench.model.results import Comparison
from xbench.report.charts import rows
from xbench.report.charts.labels import Axes, common_ground, differences, scalar
from xbench.report.charts.scales import Row
from xbench.report.site import figures
from xbench.report.site.catalogue import Entry, Workload, attempted
from xbench.report.site.overview import remarks
from xbench.report.site.tables import Line, Table, table, time_cell
from xbench.report.sweep import describe_sweep


def case_list(workload: Workload, names: Mapping[str, str]) -> Table:
    if workload.newest.imported_from:
        heads = ("Benchmark", "Time", "Median")
        return table(heads, map(_imported_line, workload.entries))
    places = [_named(entry.place, entry.comparison, names) for entry in workload.entries]
    lines = (
        Line(
            title or entry.title,
            [entry.duel.text, remarks(entry)],
            entry.duel.winner,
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
            places = [_named(sweep.place, sweep.points[0][1], names) for sweep in sweeps]
            for sweep, own in zip(sweeps, differences(places), strict=True):
                shared = {"own": own, "shared": common_ground(places), "tags": tags}
                panels.append(panel(sweep) | shared)
    return panels


def _named(place: Axes, comparison: Comparison, names: Mapping[str, str]) -> Axes:
    return place | {"machine": names[comparison.machine.machine_id]}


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
    comparisons = [comparison for _, comparison in sweep.points]
    described = [line.strip() for line in describe_sweep(comparisons)[1:]]  # past its heading
    return [*_mixtures(comparisons), *_changes_of_lead(sweep), *described]


def _mixtures(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """A curve joins each case's newest result, and those can be from different runs."""
    timed = [variant for one in comparisons for variant in one.variants if variant.status == "ok"]
    builds = {(v.name, v.source and v.source.sha256, v.host) for v in timed}
    for name, number in sorted(Counter(name for name, _, _ in builds).items()):
        if number > 1:
            yield f"Take care: the points of {name} were measured with different code or hosts."


def _changes_of_lead(sweep: Sweep) -> Iterator[str]:
    duels = [head_to_head(one) for _, one in sweep.points]
    bests = {best.name for duel in duels for best in (duel.julia, duel.python) if best}
    # Where one of those was not run, a lead may be only its absence.
    leads = [
        (x, duel.winner)
        for (x, one), duel in zip(sweep.points, duels, strict=True)
        if duel.winner and bests <= attempted(one)
    ]
    for (low, before), (high, after) in pairwise(leads):
        if before != after:
            yield (
                f"The lead passes from {before.title()}'s best to {after.title()}'s best "
                f"between {sweep.axis} = {scalar(low)} and {scalar(high)}."
            )


def _curve_table(axis: str, points: Sequence[Row]) -> Table:
    variants = list(dict.fromkeys(point["label"] for point in points))
    texts: dict[float, dict[str, str]] = defaultdict(dict)
    for point in points:
        texts[point["x"]][point["label"]] = point["text"]
    lines = (Line(scalar(x), [at.get(name, "") for name in variants]) for x, at in texts.items())
    return table((axis, *variants), lines)
