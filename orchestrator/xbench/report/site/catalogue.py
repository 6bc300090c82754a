"""Sorts stored comparisons into the site's workloads and cases, and gives each an address."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xbench.analysis.ranking import HeadToHead, head_to_head, why_not_comparable
from xbench.analysis.standing import Standing, attempted, caveats, standing, winners_left_out
from xbench.model.labels import pairs, settings_of
from xbench.model.results import Comparison

_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


@dataclass(frozen=True)
class Entry:
    """One comparison that gets a page."""

    comparison: Comparison
    key: str  # the same in every build, so that links last
    head_to_head: HeadToHead
    history: Sequence[Comparison]  # of its case on its machine, newest first
    tags: tuple[str, ...]  # why it is in no summary; empty if it counts
    without: tuple[str, ...] = ()  # variants that it did not try, but that win in similar cases

    @property
    def title(self) -> str:
        one = self.comparison
        if one.imported_from:  # other tools record no mode, device, dtype or threads
            return " · ".join(filter(None, [one.baseline, pairs(one.params)]))
        return " · ".join(settings_of(one).values())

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
        variants = {
            (v.name, why_not_comparable(v)) for e in self.entries for v in e.comparison.variants
        }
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
        names += sorted({variant.origin for variant in comparison.variants if variant.origin})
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
    found = [(key, history, each) for key, history in cases.items() for each in standing(history)]
    matches = [(each.comparison, head_to_head(each.comparison)) for _, _, each in found]
    return [
        Entry(each.comparison, _key(key, each), match, history, each.tags, without)
        for (key, history, each), (_, match), without in zip(
            found, matches, winners_left_out(matches), strict=True
        )
    ]


def _key(case_key: str, each: Standing) -> str:
    one = each.comparison
    return case_key if each.leads else digest(case_key, caveats(one), sorted(attempted(one)))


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
    return (
        not entry.tags,
        entry.head_to_head.ratio is not None,
        *plain,
        whole,
        size,
        one.measured_at,
    )
