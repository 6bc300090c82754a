"""Whether taking turns changes a variant's mean, and whether unrelated data in its file does.

The mean beside one rival and beside five is held against the same worker looping alone under the
same policies. Loops and comparisons alternate, since the machine's speed drifts. Each comparison
stops at ±10%, since these targets are wide. Expect about 7 minutes.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from harness import KERNELS, case_of, looping_alone, options_of, parser, results, row, table

from xbench.spec.options import Options
from xbench.units import duration

JULIA, PYTHON = KERNELS / "heavy.jl", KERNELS / "heavy.py"
PRECISION = 0.1
VECTOR = ["x=uniform(100000)"]
MATRICES = ["a=uniform(400,400)", "b=uniform(400,400)"]
# Name → (what is measured, its rival, inputs, threads).
SUBJECTS = {
    "collecting": (f"{JULIA}:temporaries", f"{PYTHON}:temporaries", VECTOR, 1),
    "julia-blas": (f"{JULIA}:product", f"{PYTHON}:product", MATRICES, 2),
    "numpy-blas": (f"{PYTHON}:product", f"{PYTHON}:product", MATRICES, 2),
    "torch": (f"{PYTHON}:product@torch", f"{PYTHON}:product", MATRICES, 2),
}
UNRELATED = {JULIA: "const UNRELATED = ones({})", PYTHON: "UNRELATED = bytearray(b'8 bytes.' * {})"}


def against_alone(name: str, arguments: argparse.Namespace) -> None:
    subject, rival, inputs, threads = SUBJECTS[name]
    options = options_of(arguments, inputs=inputs, threads=threads, precision=PRECISION)
    cases = {n: case_of([subject, *[rival] * n], options) for n in arguments.rivals}
    first = cases[arguments.rivals[0]]

    def alone_ns() -> float:
        with looping_alone(first, first.variants[0]) as loop:
            loop(arguments.seconds * 2 / 3)  # the heap grows to its size only once
            return loop(arguments.seconds)

    alone, interleaved = [alone_ns()], {count: [] for count in cases}
    for _ in range(arguments.repeats):
        for count, case in cases.items():
            interleaved[count].append(results(case)[0].time_ns)
            alone.append(alone_ns())
    reference = f"{duration(fmean(alone))} ({duration(min(alone))} to {duration(max(alone))})"
    for count, ours in interleaved.items():
        ratio = fmean(ours) / fmean(alone)
        figure = f"{duration(fmean(ours))}; alone {reference}: {ratio:.2f}×"
        measure = f"Mean for {name} on {threads} thread(s), beside {count} rival(s)"
        row(measure, figure, "within 10%", abs(ratio - 1) <= 0.1)


def unrelated_data(source: Path, megabytes: Sequence[int], options: Options) -> None:
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"with_{size}{source.suffix}") for size in megabytes]
        for copy, size in zip(copies, megabytes, strict=True):
            copy.write_text(f"{source.read_text()}\n{UNRELATED[source].format(size * 125_000)}\n")
        _, *burdened = results(case_of([f"{f}:temporaries" for f in (source, *copies)], options))
    for size, result in zip(megabytes, burdened, strict=True):
        measure = f"{size} MB of unrelated data in a {result.language} file"
        row(measure, f"{result.ratio:.2f}× the time", "under 25%", abs(result.ratio - 1) < 0.25)


def main() -> None:
    options = parser(__doc__)
    parts = [*SUBJECTS, "unrelated"]
    options.add_argument("--only", nargs="+", choices=parts, default=parts)
    options.add_argument("--rivals", type=int, nargs="+", default=[1, 5])
    options.add_argument("--repeats", type=int, default=2, help="of each comparison")
    options.add_argument("--seconds", type=float, default=3, help="of each loop alone")
    options.add_argument("--megabytes", type=int, nargs="+", default=[2, 8])
    arguments = options.parse_args()
    with table(arguments):
        for name in arguments.only:
            if name in SUBJECTS:
                against_alone(name, arguments)
        for source in UNRELATED if "unrelated" in arguments.only else ():
            chosen = options_of(arguments, inputs=VECTOR, precision=PRECISION)
            unrelated_data(source, arguments.megabytes, chosen)


if __name__ == "__main__":
    main()
