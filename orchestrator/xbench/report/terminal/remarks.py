"""Findings, failures and notes. Each stands once, with the variants and cases that it covers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.padding import Padding

from xbench.model.findings import STOOD_IN
from xbench.model.results import Comparison, VariantResult
from xbench.report.terminal.wording import Wording
from xbench.units import plural

MOST_CASES = 6
# Notes that change nothing in how a ratio is to be read, or that the policies' line repeats.
_ROUTINE = ("Not audited", "Julia ran in plain julia", "Pinning to cores", STOOD_IN)
_FIGURE = re.compile(r"\d[\d,.e+-]*( ?[nµm]?s\b| ?[kMGT]?B\b)?")


class Remark(NamedTuple):
    title: str
    body: str
    variant: str
    case: str = ""


def notes_of(comparison: Comparison, details: bool) -> list[str]:
    return [note for note in comparison.notes if details or not note.startswith(_ROUTINE)]


def shared_notes(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """`comparisons` is by label. Of many notes that differ only in figures, the first stands."""
    groups: dict[str, dict[str, list[str]]] = {}
    for label, one in comparisons.items():
        for note in notes_of(one, details=False):
            groups.setdefault(_FIGURE.sub("", note), {}).setdefault(note, []).append(label)
    measured = sum(bool(one.replicates) for one in comparisons.values())
    for alike in groups.values():
        if len(alike) > MOST_CASES:
            note, own = next(iter(alike.items()))
            every = list(dict.fromkeys(label for labels in alike.values() for label in labels))
            yield f"In {_listed(every, len(comparisons))}, with the figures of {own[0]}: {note}"
            continue
        for note, own in alike.items():
            yield (f"In {_listed(own, len(comparisons))}: " if len(own) < measured else "") + note


def remarks_on(comparison: Comparison, case: str = "") -> list[Remark]:
    return [
        Remark(title, body, variant.name, case)
        for variant in comparison.variants
        for title, body in _of_variant(variant)
    ]


def _of_variant(variant: VariantResult) -> Iterator[tuple[str, str]]:
    for each in variant.findings:
        if each.accepted:
            yield f"{each.code} (accepted)", f"{each.evidence} {each.accepted}"
        else:
            yield each.code, each.message
    if variant.reason and variant.status not in ("wrong-output", "skipped"):
        yield variant.status, variant.reason


def skips(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """A line for each reason. `comparisons` is by label."""
    reasons: dict[str, list[Remark]] = {}
    for label, one in comparisons.items():
        for variant in one.variants:
            if variant.status == "skipped" and (reason := variant.reason):
                reasons.setdefault(reason, []).append(Remark("", reason, variant.name, label))
    for reason, alike in reasons.items():
        cases = list(dict.fromkeys(each.case for each in alike))
        names = list(dict.fromkeys(each.variant for each in alike))
        if len(comparisons) == 1:
            what = ", ".join(names)
        elif len(alike) == sum(len(comparisons[case].variants) for case in cases):
            what = _listed(cases, len(comparisons))
        else:
            what = f"{', '.join(names)} in {_listed(cases, len(comparisons))}"
        yield f"Skipped {what}: {reason}"


def in_one_case(remarks: Sequence[Remark]) -> Iterator[tuple[str, str]]:
    """A title and a body for each."""
    shared: dict[tuple[str, str], list[str]] = {}
    for each in remarks:
        shared.setdefault((each.title, each.body), []).append(each.variant)
    for (title, body), names in shared.items():
        yield f"{', '.join(names)}: {title}", body


def across_cases(remarks: Sequence[Remark], total: int) -> Iterator[tuple[str, str]]:
    """A title and a body for each. Where the words differ, the first case's stand for all."""
    groups: dict[tuple[str, str], list[Remark]] = {}
    for each in remarks:
        # Two failures are alike only if their reasons are, figures apart.
        broken = each.title in ("failed", "timeout")
        reason = _FIGURE.sub("", each.body) if broken else ""
        groups.setdefault((each.title, reason), []).append(each)
    for (title, _), alike in groups.items():
        cases: dict[str, list[str]] = {}
        for each in alike:
            cases.setdefault(each.variant, []).append(each.case)
        names: dict[str, list[str]] = {}
        for name, own in cases.items():
            names.setdefault(_listed(own, total), []).append(name)
        covered = "; ".join(f"{', '.join(some)} in {where}" for where, some in names.items())
        first = alike[0]
        which = f"{first.variant}, {first.case}" if len(cases) > 1 else first.case
        varies = any(each.body != first.body for each in alike)
        yield f"{title}: {covered}", f"For {which}: {first.body}" if varies else first.body


def shown(titled: Iterable[tuple[str, str]], say: Wording) -> Iterator[RenderableType]:
    for title, body in titled:
        yield say(title, "yellow")
        yield indented(say(body))


def indented(text: RenderableType) -> RenderableType:
    return Padding(text, (0, 0, 0, 2))


def _listed(cases: Sequence[str], total: int) -> str:
    if len(cases) > MOST_CASES:
        if len(cases) == total:
            return f"all {total:,} cases"
        return f"{', '.join(cases[:MOST_CASES])} and {plural(len(cases) - MOST_CASES, 'other')}"
    *most, last = cases
    return f"{', '.join(most)} and {last}" if most else last
