"""Sorts stored comparisons into workloads and cases, and picks what stands for each case."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from xbench.analysis.ranking import HeadToHead, head_to_head
from xbench.model.results import Comparison
from xbench.report.charts.labels import Axes, axes_of, caveats, common_ground, pairs, why_no_ratio

_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


@dataclass(frozen=True)
class Entry:
    """One comparison that gets a page."""

    comparison: Comparison
    key: str  # the same in every build, so that links last
    place: Axes
    duel: HeadToHead
    history: Sequence[Comparison]  # of its case on its machine, newest first
    tags: tuple[str, ...]  # why it is in no summary; empty if it counts
    without: tuple[str, ...] = ()  # variants that it did not try, but that win in similar cases

    @property
    def title(self) -> str:
        one = self.comparison
        if one.imported_from:  # other tools record no mode, device, dtype or threads
            return " · ".join(filter(None, [one.baseline, pairs(one.params)]))
        return common_ground([self.place])

    @property
    def path(self) -> str:
        return f"cases/{self.key}.html"


@dataclass(frozen=True)
class Workload:
    name: str
    path: str
    entries: tuple[Entry, ...]

    @property
    def counted(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.tags]

    @property
    def tags(self) -> list[str]:
        """Empty if any of its cases counts."""
        return [] if self.counted else list(dict.fromkeys(t for e in self.entries for t in e.tags))

    @property
    def absences(self) -> Counter[str]:
        """How many of its variants have no ratio, by reason."""
        variants = {(v.name, why_no_ratio(v)) for e in self.entries for v in e.comparison.variants}
        return Counter(sorted(reason for _, reason in variants if reason))

    @property
    def newest(self) -> Comparison:
        return max((entry.comparison for entry in self.entries), key=lambda c: c.measured_at)

    @property
    def featured(self) -> Entry:
        """The case shown in full: the plainest setting, with a first call, at the largest size."""
        return max(self.entries, key=_prominence)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def workloads_of(comparisons: Iterable[Comparison]) -> list[Workload]:
    groups: dict[tuple[str, ...], list[Comparison]] = defaultdict(list)
    for comparison in sorted(comparisons, key=lambda c: c.measured_at)[::-1]:
        groups[_workload_key(comparison)].append(comparison)
    return [
        Workload(key[0], _workload_path(key), tuple(sorted(_entries(group), key=_order)))
        for key, group in sorted(groups.items())
    ]


def _workload_key(comparison: Comparison) -> tuple[str, ...]:
    """Ad hoc and imported results never share a page with a workload of the same name."""
    if comparison.imported_from:
        return (comparison.workload, "imported", comparison.imported_from)
    if comparison.adhoc:
        names = sorted(variant.name for variant in comparison.variants)
        return (comparison.workload, "ad hoc", comparison.description, *names)  # inputs too
    return (comparison.workload,)


def _workload_path(key: tuple[str, ...]) -> str:
    if len(key) == 1 and _SAFE_NAME.fullmatch(key[0]):
        return f"workloads/{key[0]}.html"
    stem = re.sub(r"[^a-z0-9]+", "-", key[0].lower())[:40].strip("-") or "workload"
    return f"workloads/{stem}.{digest(*key)}.html"


def _entries(newest_first: Sequence[Comparison]) -> list[Entry]:
    cases: dict[str, list[Comparison]] = defaultdict(list)
    for one in newest_first:
        where = (one.machine.machine_id, one.case_id, sorted(one.policies.items()))
        cases[digest(_workload_key(one), *where)].append(one)
    entries = [entry for key, history in cases.items() for entry in _standing(key, history)]
    winners: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for entry in entries:
        bests = (entry.duel.julia, entry.duel.python)
        winners[_family(entry)].update(best.name for best in bests if best)
    return [
        replace(e, without=tuple(sorted(winners[_family(e)] - attempted(e.comparison))))
        if e.duel.ratio
        else e
        for e in entries
    ]


def _family(entry: Entry) -> tuple[str, ...]:
    """Cases that can run the same variants."""
    one = entry.comparison
    return (one.machine.machine_id, one.mode, one.device, one.dtype)


def _standing(case_key: str, history: Sequence[Comparison]) -> list[Entry]:
    """One lead result, and any other that holds a variant which no newer one has measured.

    Only variants measured together can be compared, so results are never merged.
    """
    lead = max(history, key=_authority)
    entries = []
    covered: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for comparison in history:
        tags, names = caveats(comparison), attempted(comparison)
        if comparison is lead or not names <= covered[()] | covered[tags]:
            key = case_key if comparison is lead else digest(case_key, tags, sorted(names))
            shown = tags if tags or comparison is lead else ("other variants",)
            place = axes_of(comparison)
            entries.append(Entry(comparison, key, place, head_to_head(comparison), history, shown))
        covered[tags] |= names
    return entries


def attempted(comparison: Comparison) -> set[str]:
    return {variant.name for variant in comparison.variants if variant.status != "skipped"}


def _authority(comparison: Comparison) -> tuple[bool, bool, int]:
    """A failure counts as an attempt, so an old success never hides it."""
    languages = {v.language for v in comparison.variants if v.status != "skipped"}
    return (bool(languages), not caveats(comparison), len(languages))


def _order(entry: Entry) -> tuple[object, ...]:
    one = entry.comparison
    params = [(name, isinstance(value, str), value) for name, value in one.params.items()]
    setting = (one.mode != "forward", one.mode, one.device, one.dtype, one.threads)
    return (*setting, params, ascii(sorted(one.policies.items())), one.machine.name, entry.tags)


def _prominence(entry: Entry) -> tuple[object, ...]:
    one = entry.comparison
    size = sorted((v for v in one.params.values() if not isinstance(v, str)), reverse=True)
    plain = (one.mode == "forward", one.device == "cpu", -one.threads)
    whole = any(variant.first_call_ns is not None for variant in one.variants)
    return (not entry.tags, entry.duel.ratio is not None, *plain, whole, size, one.measured_at)
