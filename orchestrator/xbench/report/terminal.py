"""Comparisons as text, within 80 columns. Users' words are never read as markup or escapes."""

from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from xbench.analysis.accuracy import accuracy_gap
from xbench.analysis.explained import deserves_explaining
from xbench.analysis.ranking import TITLES
from xbench.analysis.summary import span
from xbench.messages import printable
from xbench.model.labels import settings_of
from xbench.model.results import Comparison, Run, VariantResult
from xbench.report.explanations import SUGGESTION, explanation_parts
from xbench.report.sweep import describe_sweep
from xbench.runtimes.machine import this_machine
from xbench.units import digits, duration, plural, size

WIDTH = 80
STYLES = {"faster": "green", "slower": "red", "skipped": "dim", "undecided": "yellow"}
HOSTS = {"juliacall": "in juliacall", "plain": "on its own"}  # where there is a choice
DEVICE_FIGURES = {
    "event_ns": "device time",
    "latency_ns": "latency",
    "transfer_ns": "transfer",
    "sustained_ns": "sustained",
    "p50_ns": "p50",
    "p90_ns": "p90",
    "p99_ns": "p99",
}


def make_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    return console


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_run(run: Run) -> None:
    when = f"{run.started_at:%Y-%m-%d %H:%M} UTC"
    make_console().print(
        plain(f"Run {run.run_id}, {when}, {run.status}: {run.command}"), end="\n\n"
    )


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    console = make_console()
    for line in render_lines(comparisons, console):
        console.print(line, soft_wrap=True)


def render_lines(comparisons: Sequence[Comparison], console: Console) -> Iterator[Text]:
    """In a sweep, what the cases have in common is said once."""
    said: set[str] = set()
    blocks = [Group(*_parts(comparison, said)) for comparison in comparisons]
    if sweep := describe_sweep(comparisons):
        blocks.append(Group(*map(_sweep_line, sweep)))
    for number, block in enumerate(blocks):
        if number:
            yield Text()
        for segments in console.render_lines(block, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            yield line


def _sweep_line(line: str) -> RenderableType:
    return _indented(line.strip()) if line.startswith(" ") else plain(line, "bold")


def _indented(text: str) -> RenderableType:
    return Padding(plain(text), (0, 0, 0, 2))


def _parts(comparison: Comparison, said: set[str]) -> Iterator[RenderableType]:
    yield plain(heading(comparison), "bold")
    timed = [variant for variant in comparison.variants if variant.time_ns]
    if any(variant.status != "skipped" for variant in comparison.variants):
        yield Text()
        yield ratio_table(comparison)
        if timed:
            yield Text()
            yield _split_table(timed) if comparison.mode == "script" else _cost_table(timed)
        yield Text()
        notes = (*comparison.notes, *[SUGGESTION] * deserves_explaining(comparison))
        for line in (*_memory_key(timed), *_conditions(comparison, timed), *notes):
            if line not in said:
                said.add(line)
                yield plain(line, "dim")
        for variant in comparison.variants:
            yield from _figures(variant)
        yield from _remarks(comparison)
        yield Text()
    yield plain(comparison.summary, "bold")
    yield from explanation_parts(comparison)


def heading(comparison: Comparison) -> str:
    c = comparison
    facts = [*settings_of(c).values(), *c.labels.values()]
    facts += [plural(c.replicates, "replicate")] * bool(c.replicates)
    if c.machine.machine_id != this_machine().machine_id:
        facts.append(f"on {c.machine.name} ({c.machine.cpu})")
    marks = {
        "provisional": c.provisional,
        "unchecked": not c.checked and any(variant.time_ns for variant in c.variants),
        "not finished": not c.complete,
        f"imported from {c.imported_from}": c.imported_from,
    }
    tail = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{c.workload}  {' · '.join(dict.fromkeys(facts))}" + (f"  ({tail})" if tail else "")


def _table(*headers: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="underline")
    table.add_column("variant", overflow="fold")
    for header in headers:
        table.add_column(header, justify="left" if header == "verdict" else "right", no_wrap=True)
    return table


def ratio_table(comparison: Comparison) -> Table:
    table = _table(
        "time/run" if comparison.mode == "script" else "time/call",
        "ratio",
        "95% interval",
        "verdict",
    )
    for variant in comparison.variants:
        word: str = variant.verdict or ("no ratio" if variant.ratio is None else "baseline")
        word = word if variant.status == "ok" else variant.status
        table.add_row(
            plain(variant.name),
            _or_dash(variant.time_ns),
            "–" if variant.ratio is None else digits(variant.ratio),
            _interval(variant, alone=len(comparison.variants) == 1),
            Text(word, STYLES.get(word, "" if variant.status == "ok" else "red")),
        )
    return table


def _interval(variant: VariantResult, alone: bool) -> str:
    if alone and variant.time_ci:
        return " – ".join(map(duration, variant.time_ci))
    return span(*variant.ratio_ci) if variant.ratio_ci else "–"


def _cost_table(timed: list[VariantResult]) -> Table:
    table = _table("min", "median", "no GC", "1st call", "alloc", "memory")
    for variant in timed:
        allocated, peak = variant.allocated_bytes, variant.peak_memory_bytes
        table.add_row(
            plain(variant.name),
            *map(_or_dash, (variant.min_ns, variant.median_ns, variant.time_without_gc_ns)),
            _or_dash(variant.first_call_ns),
            "–"
            if allocated is None
            else size(allocated) + "*" * (variant.allocated_kind == "peak"),
            "–" if peak is None else size(peak),
        )
    return table


def _split_table(timed: list[VariantResult]) -> Table:
    table = _table("min", "median", "start-up", "compiling", "the rest", "memory")
    for v in timed:
        times = (v.min_ns, v.median_ns, v.startup_ns, v.compile_ns, v.metrics.get("rest_ns"))
        peak = v.peak_memory_bytes
        table.add_row(plain(v.name), *map(_or_dash, times), "–" if peak is None else size(peak))
    return table


def _or_dash(ns: float | None) -> str:
    return "–" if ns is None else duration(ns)


def _memory_key(timed: list[VariantResult]) -> Iterator[str]:
    if any(variant.allocated_kind == "peak" for variant in timed):
        yield "alloc: all that a call allocates (*: its most at once). memory: process peak."


def _conditions(comparison: Comparison, timed: list[VariantResult]) -> Iterator[str]:
    if not timed or comparison.imported_from:
        return
    asked = dict(comparison.policies)
    asked.pop("julia_host", None)
    stated = [f"warm-up {asked.pop('warmup', '?')}", f"GC {asked.pop('gc', '?')}"]
    stated += [f"{name.replace('_', ' ')} {value}" for name, value in asked.items()]
    if cores := timed[0].policies.get("cores"):
        noun = f"{timed[0].policies.get('core_kind', '')} core".strip()
        stated.append(f"pinned to {noun}{'s' * (',' in str(cores))} {cores}")
    yield f"Policies: {', '.join(stated)}."
    if comparison.mode == "script":
        yield "Whole processes. start-up: the runtime, and the packages that the script loads."
    for variant in timed if comparison.mode != "script" else ():
        if variant.host in HOSTS and (version := variant.software.get(variant.language)):
            timer = "BenchmarkTools" if variant.timer == "benchmarktools" else "a loop"
            yield f"{TITLES[variant.language]} {version} {HOSTS[variant.host]}, timed by {timer}."
        if cache := variant.policies.get("compile_cache"):
            yield f"{variant.name} compiled with a {cache} cache."
    if seen := [variant.calls_seen for variant in timed if variant.calls_seen]:
        counts = " to ".join(f"{count:,}" for count in sorted({min(seen), max(seen)}))
        advice = "" if "sustained_ns" in timed[0].metrics else "; --sustain finds rarer costs"
        yield f"Each process was watched for {counts} calls{advice}."
    if comparison.rounds_redone:
        yield f"{plural(comparison.rounds_redone, 'round')} pre-empted, and done again."
    if comparison.margin is not None:
        yield f"Ratios on this machine wander a further ±{comparison.margin:.1%} between runs."


def _figures(variant: VariantResult) -> Iterator[RenderableType]:
    figures = [
        f"{label} {duration(variant.metrics[key])}"
        for key, label in DEVICE_FIGURES.items()
        if key in variant.metrics
    ]
    if gap := accuracy_gap([variant]):
        figures.append(f"its answer differs from the reference's by up to {gap}")
    if "peak_device_bytes" in variant.metrics:
        figures.append(f"device memory {size(variant.metrics['peak_device_bytes'])}")
    if figures:
        yield plain(f"{variant.name}: {', '.join(figures)}.")
    asides = {key[6:]: ns for key, ns in variant.metrics.items() if key.startswith("aside:")}
    if asides and variant.time_ns:
        yield plain(f"Beside {variant.name}, for scale:")
        for label, ns in asides.items():
            times = f"the variant takes {digits(variant.time_ns / ns)}× that"
            yield _indented(f"{label}: {duration(ns)} ({times})")


def _remarks(comparison: Comparison) -> Iterator[RenderableType]:
    """Reasons and findings. One that several variants share stands once."""
    shared: dict[tuple[str, str], list[str]] = {}
    for variant in comparison.variants:
        remarks = [
            (f"{each.code} (accepted)", f"{each.evidence} {each.accepted}")
            if each.accepted
            else (each.code, each.message)
            for each in variant.findings
        ]
        if variant.reason and variant.status != "wrong-output":
            remarks.append((variant.status, variant.reason))
        for remark in remarks:
            shared.setdefault(remark, []).append(variant.name)
    for (title, body), names in shared.items():
        yield Text()
        yield plain(f"{', '.join(names)}: {title}", "yellow")
        yield _indented(body)
