"""`xbench history`: each series of a workload over time, one machine at a time."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from xbench.analysis import history as drift
from xbench.errors import XbenchError, suggest
from xbench.model.labels import case_label, percent
from xbench.model.results import Comparison
from xbench.report.tables import plain_table, printable
from xbench.store.read import fetch, machine_margin, reading, select_comparisons
from xbench.units import duration

Document = dict[str, Any]

_USUAL_POLICIES = ("auto", "on", "fixed", False)


def history(
    db: Path, workload: str, variants: Sequence[str] = (), params: Sequence[str] = ()
) -> list[Document]:
    """`params` are NAME=VALUE texts. Points are oldest first."""
    with reading(db) as connection:
        names = fetch(connection, "SELECT DISTINCT workload FROM comparisons ORDER BY workload")
        name = _known(workload, [row["workload"] for row in names], db)
        comparisons = select_comparisons(connection, "workload = ?", [name])
        runs = {row["run_id"]: row for row in fetch(connection, "FROM stored_runs")}
        query = "SELECT comparison_id, run_id FROM comparisons WHERE workload = ?"
        run_of = {
            row["comparison_id"]: runs[row["run_id"]] for row in fetch(connection, query, [name])
        }
    groups = _series(_with_params(comparisons, params), variants)
    machines = {each.machine.machine_id for each in comparisons}
    margins = {machine: machine_margin(db, machine) for machine in machines}
    return [_describe(group, run_of, margins[group[0][0].machine.machine_id]) for group in groups]


def _known(workload: str, names: list[str], db: Path) -> str:
    for name in (workload, Path(workload).name.removesuffix(".toml")):
        if name in names:
            return name
    raise XbenchError(
        printable(f"{db} has no results for '{workload}'. {suggest(workload, names)}")
    )


def _with_params(comparisons: list[Comparison], params: Sequence[str]) -> list[Comparison]:
    for text in params:
        name, equals, values = text.partition("=")
        if not equals:
            raise XbenchError(f"--param '{text}' has no value. Write it as n=1000.")
        wanted = {_canonical(value) for value in values.split(",")}
        kept = [each for each in comparisons if _canonical(each.params.get(name.strip())) in wanted]
        if not kept:
            stored = dict.fromkeys(f"{k}={v}" for c in comparisons for k, v in c.params.items())
            raise XbenchError(printable(f"No result has {text}. {suggest(text, stored)}"))
        comparisons = kept
    return comparisons


def _canonical(value: object) -> str | float:
    """So that 1e3 finds 1000, and true finds True."""
    try:
        return float(str(value))
    except ValueError:
        return str(value).strip().lower()


def _series(comparisons: list[Comparison], variants: Sequence[str]) -> list[list[drift.Measured]]:
    names = dict.fromkeys(result.name for each in comparisons for result in each.variants)
    for name in variants:
        if name not in names:
            raise XbenchError(
                printable(f"No result has the variant '{name}'. {suggest(name, names)}")
            )
    groups: dict[tuple[str, ...], list[drift.Measured]] = {}
    for each in sorted(comparisons, key=lambda comparison: comparison.measured_at):
        for result in each.variants:
            if result.status != "skipped" and (result.name in variants or not variants):
                key = (
                    each.machine.machine_id,
                    result.series_id,
                    str(sorted(each.policies.items())),
                )
                groups.setdefault(key, []).append((each, result))
    return list(groups.values())


def _describe(
    group: list[drift.Measured], run_of: dict[str, Document], margin: float | None
) -> Document:
    points = []
    previous = None
    for measured in group:
        points.append(_point(measured, previous, run_of[measured[0].comparison_id], margin))
        if measured[1].status == "ok" and not measured[0].provisional:
            previous = measured
    comparison, result = group[-1]
    return {
        "case": case_label(comparison),
        "workload": comparison.workload,
        "params": comparison.params,
        "variant": result.name,
        "series_id": result.series_id,
        "machine_id": comparison.machine.machine_id,
        "machine_name": comparison.machine.name,
        "policies": comparison.policies,
        "points": points,
    }


def _point(
    measured: drift.Measured, previous: drift.Measured | None, run: Document, margin: float | None
) -> Document:
    comparison, result = measured
    used = drift.DEFAULT_MARGIN if margin is None else margin
    change = drift.time_change(previous, measured, used) if previous else None
    changed = drift.what_changed(previous[1], result) if previous else []
    if previous and result.host and previous[1].host != result.host:
        changed.append("host")
    return {
        "measured_at": comparison.measured_at.isoformat(),
        "run_id": run["run_id"],
        "git_commit": run["git_commit"],
        "git_dirty": run["git_dirty"],
        "status": result.status,
        "time_ns": result.time_ns,
        "baseline": comparison.baseline,
        "ratio": result.ratio,
        "time_change": change and asdict(change),
        "changed": changed,
        "provisional": comparison.provisional,
        "imported_from": comparison.imported_from,
    }


def history_lines(series: list[Document], last: int) -> Iterator[str]:
    header = ("date (UTC)", "run", "commit", "time", "change", "")
    for each in series:
        unusual = [f"{k}={v}" for k, v in each["policies"].items() if v not in _USUAL_POLICIES]
        title = f"{each['case']}: {each['variant']} on {each['machine_name']}"
        yield printable(title + (f" ({', '.join(unusual)})" if unusual else ""))
        yield from plain_table(header, map(_cells, each["points"][-last:]), {3, 4})
        if len(each["points"]) > last:
            yield f"{len(each['points']) - last} earlier results are left out; see --last."
        yield ""
    closing = "A change is called faster or slower only if noise and drift can't explain it."
    yield from textwrap.wrap(closing if series else "Every variant was skipped.", 80)


def _cells(point: Document) -> list[str]:
    change = point["time_change"] or {}
    words = [change["verdict"]] if change.get("verdict") in ("faster", "slower") else []
    words += [point["status"]] if point["status"] != "ok" else []
    words += ["provisional"] if point["provisional"] else []
    words += ["imported"] if point["imported_from"] else []
    words += [f"new {', '.join(point['changed'])}"] if point["changed"] else []
    return [
        point["measured_at"][:16].replace("T", " "),
        point["run_id"],
        (point["git_commit"] or "")[:7] + ("+" if point["git_dirty"] else ""),
        duration(point["time_ns"]) if point["time_ns"] else "",
        percent(change.get("estimate")),
        "; ".join(words),
    ]
