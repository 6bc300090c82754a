"""What a report holds, and in what order. Its sentences and figures are the other views' own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xbench.analysis.case_means import closing_sentences
from xbench.analysis.caveats import basis_of, care_sentences
from xbench.analysis.ranking import effort_of, efforts_in
from xbench.analysis.scaling import scaling_sweeps
from xbench.analysis.stages import is_stage, pipelines_in
from xbench.analysis.sweeps import thread_sweeps
from xbench.model.labels import title_of
from xbench.model.results import Comparison, Run, VariantResult
from xbench.report.charts.figure import chart_for
from xbench.report.charts.labels import error_text, time_title
from xbench.report.charts.summary import summary_chart
from xbench.report.documents import causes, methods
from xbench.report.documents.blocks import (
    Block,
    Figure,
    Items,
    Paragraph,
    Table,
    bullets,
    section,
    table,
)
from xbench.report.equal_error import HEADER, equal_error_table
from xbench.report.terminal import details, remarks
from xbench.report.terminal.case_table import heading, interval_text, or_dash, verdict_word
from xbench.report.terminal.explanations import LONGEST_LINE
from xbench.report.terminal.grid import grid_heading, labelled
from xbench.report.terminal.shortening import shorten
from xbench.report.terminal.stages import stage_rows
from xbench.report.terminal.sweep import describe_sweep
from xbench.units import digits

Cases = Mapping[str, Comparison]  # by label, which is empty for a case that stands alone


def contents(run: Run, comparisons: Sequence[Comparison]) -> Iterator[Block]:
    """The records must have been `published`."""
    cases = _labelled(comparisons)
    workloads = _by_workload(comparisons)
    answer = [_unfinished(run), *_answer(comparisons)]
    if run.suite and len(workloads) > 1:
        yield from section(run.suite, 0, [*answer, *_summary_figure(run.suite, comparisons)])
        for workload, own in workloads.items():
            curves = scaling_sweeps(own) or thread_sweeps(own) or any(one.at_error for one in own)
            yield from section(workload, 1, _results(_labelled(own), figure=bool(curves)))
    else:
        title = run.suite or title_of(comparisons)
        yield from section(title, 0, [*answer, *_results(cases, whole=True)])
    yield from section("Findings and caveats", 1, _findings(cases))
    yield from section("Where the time goes", 1, causes.explanations(cases))
    yield from section("Patches", 1, causes.patches(cases))
    yield from section("Method", 1, methods.method(comparisons))
    yield from section("Versions and hardware", 1, methods.environment(run, comparisons))
    yield from section("To reproduce", 1, methods.reproduction(run, comparisons))


def _labelled(comparisons: Sequence[Comparison]) -> Cases:
    return labelled(comparisons) if len(comparisons) > 1 else {"": comparisons[0]}


def _by_workload(comparisons: Sequence[Comparison]) -> dict[str, list[Comparison]]:
    groups = defaultdict(list)
    for one in comparisons:
        groups[one.workload].append(one)
    return groups


def _unfinished(run: Run) -> Paragraph:
    words = "was interrupted" if run.status == "interrupted" else "has not finished"
    return Paragraph("" if run.status == "done" else f"This run {words}, so cases may be missing.")


def _answer(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    if len(comparisons) == 1:
        yield Paragraph(comparisons[0].summary, strong=True)
    else:
        yield from (Paragraph(text, strong=True) for text in closing_sentences(comparisons))


def _summary_figure(suite: str, comparisons: Sequence[Comparison]) -> Iterator[Block]:
    if chart := summary_chart(comparisons, suite):
        yield Figure(chart, "Julia's time against Python's in each case")
    else:
        yield from _figure(comparisons)


def _figure(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    if any(variant.comparable for one in comparisons for variant in one.variants):
        yield Figure(chart_for(comparisons), f"Chart of the {time_title(comparisons)}")


def _results(cases: Cases, figure: bool = True, whole: bool = False) -> Iterator[Block]:
    """Of a `whole` run, whose answer stands above already, or else of one workload of a suite."""
    comparisons = list(cases.values())
    first, alone = comparisons[0], len(cases) == 1
    yield Paragraph(first.summary if alone and not whole else "", strong=True)
    # A sweep is answered by its crossovers, so there each case's sentence can wait.
    each = Items([(k, one.summary) for k, one in cases.items() if k and not one.imported_from])
    sweeps = _sweeps(comparisons, brief=not whole)
    yield sweeps if sweeps.items else each
    if not first.adhoc and len({one.description for one in comparisons}) == 1:
        yield Paragraph(" ".join(first.description.split()))
    facts = heading(first, machine=False) if alone else grid_heading(comparisons, machine=False)
    yield Paragraph(facts.replace("  ", ": ", 1))
    if plain := {label: one for label, one in cases.items() if not one.at_error}:
        yield _table(plain)
    if len(plain) < len(cases):
        yield _equal_error_table(cases)
    for pipeline in pipelines_in(comparisons):
        header, *rows = stage_rows(pipeline)
        yield Paragraph(pipeline.place)
        yield table(header, rows, words=header[:1])
    if figure:
        yield from _figure(comparisons)
    if sweeps.items:
        yield each
    yield bullets(
        f"{label}: {line}" if label else line
        for label, one in cases.items()
        for line in _other_figures(one)
    )


def _sweeps(comparisons: Sequence[Comparison], brief: bool) -> Items:
    sweeps: list[tuple[str, list[str]]] = []
    for line in describe_sweep(comparisons, brief, standings=not brief):
        if line.startswith(" "):
            sweeps[-1][1].append(line.strip())
        else:
            sweeps.append((line, []))
    return Items([(title, " ".join(sentences)) for title, sentences in sweeps])


def _table(cases: Cases) -> Table:
    mixed = any(len(efforts_in(one)) > 1 for one in cases.values())

    def row(label: str, one: Comparison, variant: VariantResult) -> list[str]:
        alone = len(one.variants) == 1
        return [
            label,
            variant.name,
            effort_of(variant) if mixed else "",
            or_dash(variant.time_ns),
            interval_text(variant, of_time=True),
            "" if alone else or_dash(variant.ratio, digits),
            interval_text(variant, of_time=False),
            or_dash(variant.own_time_ns),
            error_text(variant.max_relative_error or None),
            "" if alone and variant.comparable else verdict_word(variant),
        ]

    time = time_title(cases.values())
    figures = (time, "95% interval", "ratio", "95% interval", "own timer", "relative error")
    return table(
        ("case", "variant", "effort", *figures, "verdict"),
        (row(label, one, variant) for label, one in cases.items() for variant in one.variants),
        words=("case", "variant", "effort", "verdict"),
    )


def _equal_error_table(cases: Cases) -> Table:
    rows = [[label, *row] for label, one in cases.items() for row in equal_error_table(one)[1]]
    return table(("case", *HEADER), rows, words=("case", "variant", "setting"))


def _other_figures(one: Comparison) -> Iterator[str]:
    for variant in one.variants:
        if site := variant.site:
            code = shorten(" ".join(str(site["text"]).split()), LONGEST_LINE)
            yield f"{variant.name} is the code timed at line {site['line']}: {code}"
        if variant.time_ns:
            yield from details.asked_figures(variant)
            yield from details.script_split(variant)
    if not is_stage(one):  # whose whole run is in the table of shares
        yield from details.other_figures(one)


def _findings(cases: Cases) -> Iterator[Block]:
    found = [each for label, one in cases.items() for each in remarks.remarks_on(one, label)]
    if len(cases) == 1:
        titled, notes = remarks.in_one_case(found), remarks.notes_of(cases[""], details=True)
    else:
        titled = remarks.across_cases(found, len(cases))
        notes = list(remarks.shared_notes(cases))
        for one in cases.values():  # the routine ones too, which a reviewer may ask about
            notes += (note for note in one.notes if note not in remarks.notes_of(one, False))
    yield Paragraph(" ".join(care_sentences([basis_of(one) for one in cases.values()])))
    timed = [one for one in cases.values() if one.replicates and not one.imported_from]
    yield Paragraph("No finding was raised." if timed and not found else "")
    yield Items([*titled, *bullets([*remarks.skips(cases), *notes]).items])
