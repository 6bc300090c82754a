"""`xbench diff`: two stored runs, series by series."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from xbench.analysis import history as drift
from xbench.errors import XbenchError
from xbench.model.labels import case_label, percent, percent_range
from xbench.model.results import Comparison
from xbench.report.tables import plain_table, printable
from xbench.store.read import load_run, machine_margin
from xbench.units import duration

Document = dict[str, Any]


def diff(db: Path, old_id: str, new_id: str) -> Document:
    old_run, old_comparisons = load_run(db, old_id, slices=False)
    new_run, new_comparisons = load_run(db, new_id, slices=False)
    if old_run.run_id == new_run.run_id:
        raise XbenchError(f"Both name the run {new_run.run_id}. Name two different runs.")
    machines = {each.machine.machine_id for each in new_comparisons}
    margins = {machine: machine_margin(db, machine) for machine in machines}
    old, new = _by_series(old_comparisons), _by_series(new_comparisons)
    rows = []
    for key, measured in new.items():
        rivals = old.get(key, [])
        for after in measured:
            machine = after[0].machine.machine_id
            same = [each for each in rivals if each[0].machine.machine_id == machine]
            rows.append(_row((same or rivals)[-1] if rivals else None, after, margins[machine]))
    rows += [_row(old[key][-1], None, None) for key in old if key not in new]
    return {"old_run_id": old_run.run_id, "new_run_id": new_run.run_id, "changes": rows}


def _by_series(comparisons: list[Comparison]) -> dict[tuple[str, str], list[drift.Measured]]:
    found: dict[tuple[str, str], list[drift.Measured]] = {}
    for comparison in comparisons:
        for result in comparison.variants:
            key = (result.series_id, str(sorted(comparison.policies.items())))
            found.setdefault(key, []).append((comparison, result))
    return found


def _row(old: drift.Measured | None, new: drift.Measured | None, margin: float | None) -> Document:
    either = new or old
    assert either
    comparison, result = either
    used = drift.DEFAULT_MARGIN if margin is None else margin
    time = drift.time_change(old, new, used) if old and new else None
    ratio = drift.ratio_change(old, new, used) if old and new else None
    return {
        "case": case_label(comparison),
        "workload": comparison.workload,
        "params": comparison.params,
        "variant": result.name,
        "baseline": comparison.baseline,
        "series_id": result.series_id,
        "old_time_ns": old[1].time_ns if old else None,
        "new_time_ns": new[1].time_ns if new else None,
        "time_change": time and asdict(time),
        "old_ratio": old[1].ratio if old else None,
        "new_ratio": new[1].ratio if new else None,
        "ratio_change": ratio and asdict(ratio),
        "not_judged": _not_judged(old, new),
        "changed": drift.what_changed(old[1], new[1]) if old and new else [],
        "margin": used,
        "margin_from": "default" if margin is None else "selftest",
    }


def _not_judged(old: drift.Measured | None, new: drift.Measured | None) -> str | None:
    if not (old and new):
        return "only in the old run" if old else "only in the new run"
    if new[1].status != "ok":
        return new[1].status if old[1].status == new[1].status else f"now {new[1].status}"
    return f"was {old[1].status}" if old[1].status != "ok" else drift.why_unjudged(old, new)


def diff_lines(document: Document) -> Iterator[str]:
    yield printable(f"From run {document['old_run_id']} to run {document['new_run_id']}")
    for case, group in groupby(document["changes"], key=lambda row: row["case"]):
        rows = list(group)
        yield from ("", printable(case))
        cells = [line for row in rows for line in _cells(row)]
        yield from plain_table(
            ("variant", "old", "new", "change", "interval", ""), cells, {1, 2, 3}
        )
        for row in rows:
            if row["changed"]:
                yield printable(f"Changed in {row['variant']}: {', '.join(row['changed'])}.")
    yield ""
    yield from textwrap.wrap(" ".join(_closing(document["changes"])), 80)


def _cells(row: Document) -> Iterator[list[str]]:
    times = [duration(row[key]) if row[key] else "" for key in ("old_time_ns", "new_time_ns")]
    yield [row["variant"], *times, *_change_cells(row["time_change"], row["not_judged"])]
    if row["ratio_change"]:
        ratios = [f"{row[key]:.3g}×" for key in ("old_ratio", "new_ratio")]
        yield ["  over baseline", *ratios, *_change_cells(row["ratio_change"], row["not_judged"])]


def _change_cells(change: Document | None, not_judged: str | None) -> list[str]:
    if change is None:
        return ["", "", not_judged or ""]
    word = change["verdict"] or not_judged or ""
    return [percent(change["estimate"]), percent_range(change["interval"]), word]


def _closing(rows: list[Document]) -> Iterator[str]:
    judged = [row for row in rows if row["time_change"] and row["time_change"]["interval"]]
    for margin, source in dict.fromkeys((row["margin"], row["margin_from"]) for row in judged):
        origin = "the machine's selftest" if source == "selftest" else "the default"
        yield (
            f"Intervals allow {drift.time_allowance(margin):.0%} for drift in a time and "
            f"{drift.ratio_allowance(margin):.1%} in a ratio, from {origin} margin of {margin:.1%}."
        )
        if source == "default":
            yield "`xbench selftest` measures this machine's own."
    if any(row["not_judged"] == "other machine" for row in rows):
        yield "Results from different machines get no verdict."
    if all((row["not_judged"] or "").startswith("only in") for row in rows):
        yield "The runs share no series: their workloads, inputs or policies differ."
    else:
        yield "To resolve smaller changes, `xbench check` measures two commits side by side."
