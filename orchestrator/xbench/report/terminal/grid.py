"""Many comparisons as one table of cases by variants."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import chain, groupby

from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from xbench.analysis.caveats import basis_of, tally
from xbench.analysis.ranking import fastest, gap_between, rests_on_learned_input
from xbench.model.cases import Compile
from xbench.model.labels import axes_of, common_ground, title_of
from xbench.model.results import Comparison, VariantResult
from xbench.report.terminal.case_table import elsewhere
from xbench.report.terminal.shortening import shortened
from xbench.report.terminal.wording import NARROWEST, Wording
from xbench.units import digits, duration, plural

CELL_WIDTH = 8  # a time and its mark
LABEL_SHARE = 0.45  # of the width, at most
STATUS_WORDS = {"wrong-output": "wrong", "ok": "no ratio"}
FASTEST, LEARNED = "*", "†"

Cases = Mapping[str, Comparison]  # by label


def labelled(comparisons: Sequence[Comparison]) -> dict[str, Comparison]:
    """Each under the words that tell it from its workload's others, or from most of the run."""
    places = [_place(one) for one in comparisons]
    several = len({one.workload for one in comparisons}) > 1
    counts = Counter(pair for place in places for pair in place.items())
    usual = {axis: words for (axis, words), _ in reversed(counts.most_common())}
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for one, place in zip(comparisons, places, strict=True):
        for axis in usual:
            values[one.workload, axis].add(place.get(axis, ""))
    found, seen = {}, Counter[str]()
    for one, place in zip(comparisons, places, strict=True):
        own = [
            words
            for axis, words in place.items()
            if len(values[one.workload, axis]) > 1
            or (words != usual[axis] and not axis.startswith("param:"))
        ]
        label = " ".join([one.workload, *own] if several else own) or one.workload
        seen[label] += 1
        found[label + (f" ({seen[label]})" if seen[label] > 1 else "")] = one
    return found


def _place(comparison: Comparison) -> dict[str, str]:
    place = axes_of(comparison) | {"machine": f"on {comparison.machine.name}"}
    place["threads"] = f"threads={comparison.threads}"
    unsaid = {"workload", "baseline"}
    if name := comparison.labels.get("compile"):  # the suite's own word for these settings
        place["compile"] = name
        unsaid |= {f"policy:{setting.name}" for setting in fields(Compile)}
    return {axis: words for axis, words in place.items() if axis not in unsaid}


def grid_heading(comparisons: Sequence[Comparison], machine: bool = True) -> str:
    facts = [plural(len(comparisons), "case")]
    facts += filter(None, [common_ground([axes_of(one) for one in comparisons])])
    if machine and len({one.machine.machine_id for one in comparisons}) == 1:
        facts += elsewhere(comparisons[0])
    tail = ", ".join(tally(map(basis_of, comparisons)))
    return f"{title_of(comparisons)}  {' · '.join(facts)}" + (f" ({tail})" if tail else "")


def grid(cases: Cases, say: Wording) -> Iterator[RenderableType]:
    """Where the variants are too many for one row of headers, the table goes on under another."""
    labels = shortened(cases, max(int(LABEL_SHARE * say.width), NARROWEST))
    room = say.width - max(map(cell_len, ["case", *labels.values()]))
    most = max(1, room // (CELL_WIDTH + 2))
    baselines = {one.baseline for one in cases.values()}
    ratios = len(baselines) == 1 and _width(cases, _headers(_names(cases), say), True) <= room
    for number, (rows, names) in enumerate(_blocks(cases, most)):
        yield from ([Text()] if number else [])
        narrower = (_stacked(names, width) for width in range(room, 4, -1))
        forms = chain([_headers(names, say)], narrower)
        headers = next((h for h in forms if _width(rows, h, ratios) <= room), _stacked(names, 4))
        yield _table({labels[label]: one for label, one in rows.items()}, headers, ratios)
    yield say(_key(cases, baselines.pop() if ratios else None), "dim")


def _table(rows: Cases, headers: Mapping[str, str], ratios: bool) -> Table:
    tuned = {v.name for one in rows.values() for v in one.variants if v.effort == "tuned"}
    table = Table(box=None, pad_edge=False, header_style="underline")
    table.add_column("case", no_wrap=True)
    for name, header in headers.items():
        table.add_column(
            Text(("tuned\n" if name in tuned else "") + header), justify="right", no_wrap=True
        )
    for label, one in rows.items():
        cells = _cells(one, ratios)
        if cells.keys() & headers.keys():
            table.add_row(Text(label), *(cells.get(name, "") for name in headers))
    return table


def _names(cases: Cases) -> list[str]:
    """Those that were tried anywhere, the plain first."""
    tried = [v for one in cases.values() for v in one.variants if v.status != "skipped"]
    return list(dict.fromkeys(v.name for v in sorted(tried, key=lambda v: v.effort == "tuned")))


def _blocks(cases: Cases, most: int) -> Iterator[tuple[Cases, list[str]]]:
    groups: list[dict[str, Comparison]] = []
    for _, members in groupby(cases.items(), key=lambda case: case[1].workload):
        own = dict(members)
        if groups and len(_names(groups[-1] | own)) <= max(most, len(_names(groups[-1]))):
            groups[-1] |= own
        else:
            groups.append(own)
    for rows in groups:
        names = _names(rows)
        parts = -(-len(names) // most)
        for part in range(parts):
            yield rows, names[part * len(names) // parts : (part + 1) * len(names) // parts]


def _width(cases: Cases, headers: Mapping[str, str], ratios: bool) -> int:
    widths = {name: max(map(cell_len, text.split("\n"))) for name, text in headers.items()}
    for one in cases.values():
        for variant in (v for v in one.variants if v.name in widths):
            cell = _figures(one, variant, ratios)
            widths[variant.name] = max(widths[variant.name], len(cell) + variant.comparable)
    return sum(2 + width for width in widths.values())


def _headers(names: Sequence[str], say: Wording) -> dict[str, str]:
    return {name: say.names[name] for name in names}


def _stacked(names: Sequence[str], width: int) -> dict[str, str]:
    """Headers of two lines: the folder or language, over the rest."""
    cuts = {name: name.find(":" if ":" in name else "/") + 1 for name in names}
    tops = shortened((name[:cut] for name, cut in cuts.items()), width)
    rests = shortened((name[cut:].strip() for name, cut in cuts.items()), width)
    return {name: f"{tops[name[:cut]]}\n{rests[name[cut:].strip()]}" for name, cut in cuts.items()}


def _cells(comparison: Comparison, ratios: bool) -> dict[str, Text]:
    cells = {}
    for variant in comparison.variants:
        mark = _mark(comparison, variant) if variant.comparable else ""
        trouble = "dim" if variant.status == "skipped" else ("" if variant.comparable else "red")
        style = "green" if mark == FASTEST else trouble
        cells[variant.name] = Text(mark + _figures(comparison, variant, ratios), style)
    return cells


def _figures(comparison: Comparison, variant: VariantResult, ratios: bool) -> str:
    if not (variant.comparable and variant.time_ns):
        return STATUS_WORDS.get(variant.status, variant.status)
    if ratios and variant.ratio and variant.name != comparison.baseline:
        return f"{duration(variant.time_ns)} {digits(variant.ratio):>5}×"
    return duration(variant.time_ns)


def _mark(comparison: Comparison, variant: VariantResult) -> str:
    if rests_on_learned_input(variant):
        return LEARNED
    best = fastest(comparison.variants)
    if not best or rests_on_learned_input(best):
        return ""
    behind = variant is not best and gap_between(comparison, variant, best).verdict == "slower"
    return "" if behind else FASTEST


def _key(cases: Cases, baseline: str | None) -> str:
    variants = [variant for one in cases.values() for variant in one.variants]
    runs = all(one.mode == "script" for one in cases.values())
    rated = baseline and any(variant.verdict for variant in variants)
    ratios = f", and its ratio to {baseline}" if rated else ""
    learned = (
        f" {LEARNED}Rests on a learned input." if any(map(rests_on_learned_input, variants)) else ""
    )
    figures = f"Time per {'run' if runs else 'call'}{ratios}."
    return f"{figures} {FASTEST}Fastest, or too close to tell.{learned}"
