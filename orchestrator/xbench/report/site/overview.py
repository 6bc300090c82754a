"""The data behind "Julia or Python?". The browser filters it, so it is packed small."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from xbench.analysis.accuracy import accuracy_gap
from xbench.analysis.ranking import why_not_comparable
from xbench.messages import printable
from xbench.model.labels import pairs
from xbench.model.results import Comparison, Machine, VariantResult
from xbench.report.site.catalogue import Entry
from xbench.units import duration, plural

# Each case is a list: its figures, and then these, as positions in one table of texts.
FIGURES = ("ratio", "low", "high", "key")
TEXTS = (
    *("machine", "policies", "device", "dtype", "threads", "mode", "workload", "params"),
    *("text", "winner", "julia", "juliaTime", "python", "pythonTime", "remarks"),
)


def machine_names(machines: Sequence[Machine]) -> dict[str, str]:
    """By id. Two computers with one name are told apart, or they would be pooled."""
    names = {machine.machine_id: machine.name for machine in machines}
    uses = Counter(names.values())
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def overview(
    entries: Sequence[Entry], names: Mapping[str, str], margins: Mapping[str, float]
) -> dict[str, Any]:
    texts: dict[str, int] = {}
    cases = []
    hosts = {
        e.comparison.machine.machine_id: best.host
        for e in entries
        if (best := e.head_to_head.julia)
    }
    for entry in entries:
        match = entry.head_to_head
        low, high = match.interval or (None, None)
        figures = [number and float(f"{number:.5g}") for number in (match.ratio, low, high)]
        words = [texts.setdefault(text, len(texts)) for text in _texts(entry, names, hosts)]
        cases.append([*figures, entry.key, *words])
    return {
        "figures": FIGURES,
        "fields": TEXTS,
        "texts": [printable(text) for text in texts],
        "cases": cases,
        "machines": _machines(entries, names, margins),
    }


def remarks(entry: Entry) -> str:
    """What a reader of the bare ratio should know: variants left out, and findings."""
    comparison = entry.comparison
    absent = Counter(reason for v in comparison.variants if (reason := why_not_comparable(v)))
    codes = {f.code for v in comparison.variants for f in v.findings if not f.accepted}
    parts = [f"{number} {reason}" for reason, number in absent.items()]
    parts += sorted(codes - absent.keys())
    parts += ["unequal accuracy"] if accuracy_gap(comparison.variants) else []
    parts += [f"without {name}" for name in entry.without]
    return ", ".join(parts if comparison.complete else [*parts, "interrupted"])


def _texts(
    entry: Entry, names: Mapping[str, str], hosts: Mapping[str, str | None]
) -> tuple[str, ...]:
    one, match = entry.comparison, entry.head_to_head
    # `auto` can choose either host, and the host changes the cost of collection. A case in which
    # Julia gave no time has no ratio to pool, and is listed with its machine's other cases.
    host = match.julia.host if match.julia else hosts.get(one.machine.machine_id)
    policies = dict(sorted((one.policies | ({"julia_host": host} if host else {})).items()))
    return (
        *(names[one.machine.machine_id], pairs(policies), one.device, one.dtype),
        *(plural(one.threads, "thread"), one.mode, one.workload, pairs(one.params)),
        *(match.text, match.winner, *_side(match.julia), *_side(match.python), remarks(entry)),
    )


def _side(best: VariantResult | None) -> tuple[str, str]:
    return (best.name, duration(best.time_ns)) if best and best.time_ns else ("", "")


def _machines(
    entries: Sequence[Entry], names: Mapping[str, str], margins: Mapping[str, float]
) -> list[dict[str, Any]]:
    measured: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        measured[entry.comparison.machine.machine_id].append(entry)
    return [
        {
            "name": printable(names[key]),
            "cpu": own[0].comparison.machine.cpu,
            "gpus": own[0].comparison.machine.gpus,
            "margin": margins.get(key),
            "notes": _shared_notes([e.comparison for e in own if e.head_to_head.ratio]),
        }
        for key, own in measured.items()
    ]


def _shared_notes(comparisons: Sequence[Comparison]) -> list[tuple[str, str]]:
    """(device, note) for each note that holds for all of a machine's results on that device."""
    shared: dict[str, list[str]] = {}
    for one in comparisons:
        shared[one.device] = [n for n in shared.get(one.device, one.notes) if n in one.notes]
    return [(device, note) for device, notes in shared.items() for note in notes]
