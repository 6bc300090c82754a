"""What a batch of cases costs beside one case, and whether their order changes the results.

For the order, rosenbrock runs at sizes on both sides of the allocator's usual thresholds: rising,
falling, then rising again, which shows what repeating alone changes. Expect about 3 minutes.
"""

import argparse
import math
from collections.abc import Sequence
from statistics import median

from harness import ACKLEY, measure, options_of, parser, row, table, timed_compare

from xbench.analysis.history import DEFAULT_MARGIN, ratio_change
from xbench.analysis.selftest_figures import rate
from xbench.model.results import Comparison
from xbench.spec.cases import build_cases


def cost(arguments: argparse.Namespace) -> None:
    flags = [*ACKLEY, "--julia-host", arguments.julia_host, "--budget", arguments.budget]
    sizes = ",".join(str(100 * step) for step in range(1, arguments.cases + 1))
    turns = [
        [timed_compare(*flags, "--param", f"n={n}")[0] for n in (1000, sizes)]
        for _ in range(arguments.repeats)
    ]
    one_s, many_s = map(median, zip(*turns, strict=True))
    figure = f"{many_s:.1f} s against {one_s:.1f} s: {many_s / one_s:.2f}×"
    row(f"{arguments.cases} small cases against one", figure, "2.5×", many_s <= 2.5 * one_s)


def changes(before: Sequence[Comparison], after: Sequence[Comparison]) -> tuple[str, bool]:
    """How the ratios moved, and whether all stayed put by the rule of `xbench diff`."""
    found = [
        change
        for old, new in zip(before, after, strict=True)
        for was, now in zip(old.variants, new.variants, strict=True)
        if (change := ratio_change((old, was), (new, now), DEFAULT_MARGIN))
    ]
    moved = [change.verdict in ("faster", "slower") for change in found]
    worst = max(math.expm1(abs(math.log(change.estimate))) for change in found)
    figure = f"{rate(moved)}; the largest move is {worst:.1%}"
    if unjudged := sum(change.verdict is None for change in found):
        figure += f"; {unjudged} had no interval"
    return figure, not unjudged and not any(moved)


def order(arguments: argparse.Namespace) -> None:
    options = options_of(
        arguments, params={"n": arguments.sizes}, variants=("python/numpy", "julia/loop")
    )
    cases = build_cases(["rosenbrock"], options)
    rising, falling = measure(cases), measure(cases[::-1])[::-1]
    figure, unchanged = changes(rising, falling)
    row("Ratios changed by reversing a batch", figure, "none", unchanged)
    row("Ratios changed by repeating it as it was", changes(rising, measure(cases))[0])


def main() -> None:
    options = parser(__doc__, host="auto")
    options.add_argument("--only", choices=["cost", "order"])
    options.add_argument("--cases", type=int, default=20, help="for the cost")
    options.add_argument("--repeats", type=int, default=5, help="for the cost, which is a median")
    sizes = [1000, 10_000, 30_000, 100_000, 1_000_000]
    options.add_argument("--sizes", type=int, nargs="+", default=sizes, help="for the order")
    arguments = options.parse_args()
    with table(arguments):
        if arguments.only != "order":
            cost(arguments)
        if arguments.only != "cost":
            order(arguments)


if __name__ == "__main__":
    main()
