"""What a call or an expression costs beside the function that it names.

In each language, a function of a few nanoseconds and one of about a microsecond are each timed by
name, as a call, and as an expression with a setup. Expect up to four minutes.
"""

import argparse
import tempfile
from pathlib import Path

from harness import case_of, measure, options_of, parser, row, table

LIMIT = 0.02
SOURCES = {
    "py": "def tiny(x, k):\n    return k\n\n\ndef small(x, k):\n    return x.dot(x) + k\n",
    "jl": "tiny(x, k) = x[k]\nsmall(x, k) = sum(sin, x) + k\n",
}


def against_its_name(file: Path, name: str, arguments: argparse.Namespace) -> None:
    option = file.suffix[1:]
    typed = {option: f"{name}(x, k)", f"{option}_setup": file.read_text()}
    inputs = ["x=uniform(200)", "k=3"]
    options = options_of(arguments, inputs=inputs, precision="1%", check="none", **typed)
    (comparison,) = measure([case_of([f"{file}:{name}", f"{file}:{name}(x, 3)"], options)])
    named, *others = comparison.variants
    for form, variant in zip(("a call", f"--{option}"), others, strict=True):
        ratio = variant.time_ns / named.time_ns  # so short a function may be given none
        figure = f"{ratio:.3f} of {named.time_ns:.1f} ns"
        row(f"`{name}` in {file.name}, as {form}", figure, "within 2%", abs(ratio - 1) <= LIMIT)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    with table(arguments), tempfile.TemporaryDirectory() as folder:
        for option, source in SOURCES.items():
            file = Path(folder, f"kernels.{option}")
            file.write_text(source)
            for name in ("tiny", "small"):
                against_its_name(file, name, arguments)


if __name__ == "__main__":
    main()
