"""Runs the built-in suites, and prints the Markdown tables of docs/catalogue-results.md.

A run is SUITE or SUITE:TAG. The tables hold the newest of each run in the database, so they can be
gathered over several calls. Options that this script does not know go to `xbench run`.
"""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from xbench.analysis.ranking import head_to_head, why_not_comparable
from xbench.model.results import Comparison, Run, VariantResult
from xbench.store.read import load_run, load_runs
from xbench.units import digits, duration

SUITES = ("smoke", "libtask", "tullio", "activations", "softsort", "mobile")
RUNS = (*SUITES, "libtask:tuned", "tullio:tuned", "activations:tuned", "softsort:tuned")
PAGE = Path(__file__).resolve().parent.parent / "docs" / "catalogue-results.md"
MARKER = "<!-- benchmarks/catalogue.py --write replaces everything below this line. -->"

# Minimum times from Tullio's own benchmarks (github.com/mcabbott/Tullio.jl), taken on a laptop.
# Ratios are to the first of each mode.
PUBLISHED_US = {
    "forward": {
        "julia/broadcast": 973,
        "julia/einsum": 1167,
        "julia/strided": 1170,
        "julia/tullio": 1215,
        "julia/tullio-turbo": 242,
        "julia/turbo": 180,
    },
    "gradient": {
        "julia/tracker": 5895,
        "julia/tullio": 2874,
        "julia/tullio-dual": 2918,
        "julia/tullio-turbo": 598,
    },
}


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    return "\n".join([f"## {title}", "", lines[0], "|---" * len(heads) + "|", *lines[1:]])


def cell(variant: VariantResult | None) -> str:
    if variant is None:
        return ""
    return why_not_comparable(variant) or duration(variant.time_ns or 0)


def lead(comparison: Comparison) -> str:
    ratio = head_to_head(comparison).ratio
    return digits(ratio) if ratio else ""


def describe(comparison: Comparison, among: Sequence[Comparison]) -> str:
    """The workload, and whatever sets this case apart from its others."""

    def traits(each: Comparison) -> set[tuple[str, object]]:
        return {*each.params.items(), ("threads", each.threads), ("", each.labels.get("compile"))}

    siblings = [traits(each) for each in among if each.workload == comparison.workload]
    own = sorted(traits(comparison) - set.intersection(*siblings))
    words = (f"{name}={value}" if name else str(value) for name, value in own)
    return " ".join([f"`{comparison.workload}`", *words])


def times(title: str, comparisons: Sequence[Comparison]) -> str:
    names = sorted({variant.name for each in comparisons for variant in each.variants})
    rows = []
    for each in comparisons:
        by_name = {variant.name: variant for variant in each.variants}
        cells = [cell(by_name.get(name)) for name in names]
        rows.append([describe(each, comparisons), each.mode, *cells, lead(each)])
    return table(title, ["Case", "Mode", *names, "Julia ÷ Python"], rows)


def tasks(title: str, comparisons: Sequence[Comparison]) -> str:
    rows = []
    for each in comparisons:
        for variant in each.variants:
            asides = {
                key.removeprefix("aside:").split()[0]: ns
                for key, ns in variant.metrics.items()
                if key.startswith("aside:")
            }
            plain = asides.get("plain")
            overhead = f"{digits(variant.time_ns / plain)}×" if plain and variant.time_ns else ""
            costs = (asides.get(label) for label in ("plain", "build", "resume", "copy"))
            shown = [duration(ns) if ns else "" for ns in costs]
            rows.append([f"`{each.workload}`", variant.name, cell(variant), overhead, *shown])
    heads = ["Workload", "Variant", "Task", "÷ plain", "Plain", "Build", "Resume", "Copy"]
    return table(title, heads, rows)


def beside_published(title: str, comparison: Comparison) -> str:
    published = PUBLISHED_US[comparison.mode]
    first = next(iter(published))
    unit = next((v.min_ns for v in comparison.variants if v.name == first), None)
    rows = [
        [
            v.name,
            cell(v),
            duration(v.min_ns) if v.min_ns else "",
            digits(v.min_ns / unit) if v.min_ns and unit else "",
            digits(published[v.name] / published[first]) if v.name in published else "",
        ]
        for v in comparison.variants
    ]
    heads = ["Variant", "Mean", "Minimum", f"Minimum ÷ {first}'s", "Published by Tullio"]
    return table(f"{title}, {comparison.mode}", heads, rows)


def tables_of(name: str, comparisons: Sequence[Comparison]) -> list[str]:
    title = f"`xbench {shlex.join(arguments_of(name))}`"
    if name == "smoke":
        return []
    if name == "tullio:tuned":
        return [beside_published(title, each) for each in comparisons]
    if name == "activations":  # its other shapes would take a hundred rows
        comparisons = [each for each in comparisons if each.params["cols"] == 1024]
        title += ", at the default shape"
    drained = [each for each in comparisons if each.mode == "task"]
    called = [each for each in comparisons if each.mode != "task"]
    return [times(title, called), *([tasks(f"{title}, as tasks", drained)] if drained else [])]


def wall_times(found: dict[str, tuple[Run, list[Comparison]]]) -> str:
    rows = []
    for name, (run, comparisons) in found.items():
        measured = sum(bool(each.replicates) for each in comparisons)
        took = (run.finished_at - run.started_at).total_seconds() if run.finished_at else 0
        time = f"{took:.0f} s" if run.status == "done" else run.status
        options = run.command.split(name.partition(":")[0], 1)[1].split(" --db ")[0]
        command = f"`xbench run {name.partition(':')[0]}{options}`"
        rows.append([command, str(measured), str(len(comparisons) - measured), time])
    return table("Wall time", ["Command", "Cases", "Skipped", "Time"], rows)


def conditions(comparisons: Sequence[Comparison]) -> str:
    machine = comparisons[0].machine
    software = {k: v for each in comparisons for x in each.variants for k, v in x.software.items()}
    main = [
        f"{k} {v}"
        for k, v in software.items()
        if k.lower() in ("julia", "python", "numpy", "torch")
    ]
    return f"Measured on {machine.cpu} with {machine.cores} cores; {', '.join(main)}."


def arguments_of(name: str) -> list[str]:
    suite, _, tag = name.partition(":")
    return ["run", suite, *(["--tag", tag] if tag else [])]


def newest(db: Path) -> dict[str, tuple[Run, list[Comparison]]]:
    ids = {}
    for run in load_runs(db):
        words = shlex.split(run.command)
        tag = f":{words[words.index('--tag') + 1]}" if "--tag" in words else ""
        ids[f"{run.suite}{tag}"] = run.run_id
    return {name: load_run(db, ids[name], slices=False) for name in RUNS if name in ids}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--runs", default=",".join(RUNS), help="default: %(default)s")
    parser.add_argument("--db", type=Path, default=Path("results/catalogue.duckdb"))
    parser.add_argument("--write", action="store_true", help="put the tables into the page")
    asked, passed_on = parser.parse_known_args()
    for name in filter(None, asked.runs.split(",")):
        command = [*arguments_of(name), *passed_on, "--db", str(asked.db)]
        status = subprocess.run([sys.executable, "-m", "xbench", *command], stdout=sys.stderr)
        if status.returncode:
            sys.exit(f"xbench {shlex.join(command)} exited with {status.returncode}.")
    found = newest(asked.db)
    if not found:
        sys.exit(f"{asked.db} holds none of the runs {', '.join(RUNS)}.")
    parts = [conditions([each for _, some in found.values() for each in some]), wall_times(found)]
    parts += [part for name, (_, some) in found.items() for part in tables_of(name, some)]
    text = "\n\n".join(parts)
    print(text)
    if asked.write:
        prose = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
        PAGE.write_text(f"{prose}{MARKER}\n\n{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
