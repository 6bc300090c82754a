"""What a sweep shows: where the winner changes, and how each variant's time grows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import linear_regression
from typing import Any, NamedTuple

from xbench.analysis.sweeps import Sweep, size_sweeps, thread_sweeps
from xbench.model.results import Comparison
from xbench.report.charts.labels import differences, why_no_ratio
from xbench.report.tables import printable
from xbench.units import digits, duration

# A whole-number parameter that stays below this is a choice, such as an axis, and not a size.
_SMALLEST_SIZE = 8

Facts = dict[str, Any]


class _Point(NamedTuple):
    at: float
    time_ns: float
    ratio: float | None
    verdict: str | None  # None where the comparison is provisional


def sweep_facts(comparisons: Sequence[Comparison]) -> list[Facts]:
    """An entry for each run of cases that differ in one numeric parameter, or in threads, alone."""
    return [_facts(sweep) for sweep in _sweeps(comparisons)]


def describe_sweep(comparisons: Sequence[Comparison]) -> list[str]:
    """A heading for each sweep, then its sentences, indented. Empty where nothing was swept."""
    sweeps = _sweeps(comparisons)
    lines = []
    for sweep in sweeps:
        if sentences := list(_sentences(sweep)):
            lines += [_heading(sweep, sweeps), *(f"  {sentence}" for sentence in sentences)]
    return [printable(line) for line in lines]


def _sweeps(comparisons: Sequence[Comparison]) -> list[Sweep]:
    # A cluster spreads one sweep over computers that have the same hardware.
    by_kind = [
        replace(c, machine=replace(c.machine, machine_id=c.machine.kind, name=c.machine.cpu))
        for c in comparisons
    ]
    return size_sweeps(by_kind) + thread_sweeps(by_kind)


def _is_threads(sweep: Sweep) -> bool:
    return "threads" not in sweep.place


def _curves(sweep: Sweep) -> dict[str, list[_Point]]:
    curves: dict[str, list[_Point]] = {}
    for at, comparison in sweep.points:
        for variant in comparison.variants:
            if variant.time_ns and not why_no_ratio(variant):
                verdict = None if comparison.provisional else variant.verdict
                point = _Point(at, variant.time_ns, variant.ratio, verdict)
                curves.setdefault(variant.name, []).append(point)
    return curves


def _facts(sweep: Sweep) -> Facts:
    first = sweep.points[0][1]
    curves = _curves(sweep)
    threads = _is_threads(sweep)
    return {
        "workload": first.workload,
        "axis": sweep.axis,
        "values": [at for at, _ in sweep.points],
        "params": {k: v for k, v in first.params.items() if threads or k != sweep.axis},
        "mode": first.mode,
        "device": first.device,
        "dtype": first.dtype,
        "threads": None if threads else first.threads,
        "labels": {} if threads else first.labels,
        "baseline": first.baseline,
        "machine_kind": first.machine.kind,
        "crossovers": [
            {"variant": name, **crossover}
            for name, curve in curves.items()
            for crossover in _crossovers(curve)
        ],
        "growth": [
            {"variant": name, **growth}
            for name, curve in curves.items()
            if (growth := _growth(curve, threads))
        ],
    }


def _crossovers(curve: Sequence[_Point]) -> list[Facts]:
    """Only between opposite verdicts: ratios that merely wander across 1 are noise."""
    decided = [point for point in curve if point.verdict in ("faster", "slower")]
    return [
        {
            "between": [low.at, high.at],
            "estimate": _meeting_point([p for p in curve if low.at <= p.at <= high.at]),
            "below": low.verdict,
            "above": high.verdict,
        }
        for low, high in pairwise(decided)
        if low.verdict != high.verdict
    ]


def _meeting_point(span: Sequence[_Point]) -> float:
    """Where the ratio passes 1, on straight lines between the points in a log-log plot."""
    logarithmic = span[0].at > 0
    line = [(math.log(p.at) if logarithmic else p.at, math.log(p.ratio)) for p in span if p.ratio]
    passes = [
        x0 + (x1 - x0) * y0 / (y0 - y1)
        for (x0, y0), (x1, y1) in pairwise(line)
        if y0 * y1 <= 0 != y0
    ]
    middle = (passes[0] + passes[-1]) / 2
    return math.exp(middle) if logarithmic else middle


def _growth(curve: Sequence[_Point], threads: bool) -> Facts | None:
    points = [point for point in curve if isinstance(point.at, int) and point.at > 0]
    if len(points) < 2 or not (threads or points[-1].at >= _SMALLEST_SIZE):
        return None
    # Small sizes show the cost of a call and not of the work, so the fit takes the larger half.
    upper = points[min(len(points) // 2, len(points) - 2) :]
    fit = linear_regression([math.log(p.at) for p in upper], [math.log(p.time_ns) for p in upper])
    return {
        "span": [points[0].at, points[-1].at],
        "time_ns": [points[0].time_ns, points[-1].time_ns],
        "exponent": fit.slope,
        "exponent_span": [upper[0].at, upper[-1].at],
    }


def _heading(sweep: Sweep, sweeps: Sequence[Sweep]) -> str:
    workload = sweep.points[0][1].workload
    alike = [s for s in sweeps if (s.axis, s.place["workload"]) == (sweep.axis, workload)]
    apart = differences([sweep.place, *(other.place for other in alike)])[0]
    span = f"{_value(sweep.points[0][0])} to {_value(sweep.points[-1][0])}"
    return f"{workload}, {sweep.axis} from {span}{f' ({apart})' if apart else ''}:"


def _sentences(sweep: Sweep) -> Iterator[str]:
    baseline = sweep.points[0][1].baseline
    curves = _curves(sweep)
    if any(comparison.provisional for _, comparison in sweep.points):
        yield "Provisional results have no interval, so they cannot show a crossover."
    for name, curve in curves.items():
        if name != baseline and any(point.verdict for point in curve):
            yield from _standing(name, baseline, sweep.axis, curve)
    for name, curve in curves.items():
        if growth := _growth(curve, _is_threads(sweep)):
            yield _scaling(name, growth) if _is_threads(sweep) else _rise(name, sweep.axis, growth)


def _standing(name: str, baseline: str, axis: str, curve: Sequence[_Point]) -> Iterator[str]:
    crossovers = _crossovers(curve)
    for crossover in crossovers:
        low, high = crossover["between"]
        is_size = isinstance(low, float) or high - low >= _SMALLEST_SIZE
        near = f" near {axis} = {_rough(crossover['estimate'])}" if is_size else ""
        yield (
            f"Crossover{near}: {name} is {crossover['below']} than {baseline} at "
            f"{axis} = {_value(low)} and {crossover['above']} at {_value(high)}."
        )
    if not crossovers:
        yield f"No crossover: {name} is {_verdicts(baseline, axis, curve)}."


def _verdicts(baseline: str, axis: str, curve: Sequence[_Point]) -> str:
    words = {
        "faster": f"faster than {baseline}",
        "slower": f"slower than {baseline}",
        "same": f"as fast as {baseline}",
        "undecided": f"not told apart from {baseline}",
    }
    places: dict[str, list[str]] = {}
    for point in curve:
        if point.verdict:
            places.setdefault(words[point.verdict], []).append(_value(point.at))
    if len(places) == 1:
        said, values = places.popitem()
        where = f"from {axis} = {values[0]} to" if len(values) > 1 else f"at {axis} ="
        return f"{said} {where} {values[-1]}"
    return "; ".join(f"{said} at {axis} = {_some(values)}" for said, values in places.items())


def _some(values: Sequence[str]) -> str:
    if len(values) > 3:
        return f"{len(values)} values from {values[0]} to {values[-1]}"
    return " and ".join(values)


def _rise(name: str, axis: str, growth: Facts) -> str:
    first, last = map(duration, growth["time_ns"])
    low, high = map(_value, growth["exponent_span"])
    exponent = f"{growth['exponent']:z.1f}"
    how = "flat" if exponent == "0.0" else f"as {axis}^{exponent}"
    return f"{name} goes from {first} to {last}, {how} between {low} and {high}."


def _scaling(name: str, growth: Facts) -> str:
    few, many = growth["span"]
    speedup = growth["time_ns"][0] / growth["time_ns"][1]
    return f"{name} runs {digits(speedup)}× as fast on {many} threads as on {few}."


def _value(at: float) -> str:
    return f"{at:,}" if isinstance(at, int) else f"{at:g}"


def _rough(at: float) -> str:
    rounded = float(f"{at:.2g}")
    return _value(int(rounded) if abs(rounded) >= 10 else rounded)
