"""The wall time of `xbench compare ackley`, beside BenchmarkTools and pyperf at their defaults.

Each tool is timed from its command's start to its end. The tools take turns, so that the machine's
drift falls on all, and each figure is a median. Compiled code is kept from run to run, as it is for
a user. Both hosts are measured, whatever `--julia-host` says. Expect about 5 minutes.
"""

import json
from collections import defaultdict
from statistics import median

import peers
from harness import ACKLEY, case_of, julia, options_of, parser, row, say, table, timed_compare

COMMANDS = {  # the arguments, the host, and the most of the peers' time that it should take
    "Four variants, through juliacall": (("ackley",), "juliacall", 0.7),
    "julia/loop against python/numpy, through juliacall": (ACKLEY, "juliacall", 0.35),
    "The same in plain julia": (ACKLEY, "plain", 0.13),
}


def one_comparison(*arguments: str) -> tuple[float, int, list[str]]:
    """Its wall time, its replicates, and the codes of its findings and failures."""
    wall_s, output = timed_compare(*arguments)
    (comparison,) = json.loads(output)["comparisons"]
    variants = comparison["variants"]
    codes = [finding["code"] for variant in variants for finding in variant["findings"]]
    codes += [variant["status"] for variant in variants if variant["status"] != "ok"]
    return wall_s, comparison["replicates"], codes


def main() -> None:
    options = parser(__doc__, host="auto")
    options.add_argument("--repeats", type=int, default=5, help="of each tool")
    options.add_argument("--brief", action="store_true", help="cut the peers short, as a try-out")
    arguments = options.parse_args()
    case = case_of(["ackley"], options_of(arguments, variants=("python/numpy", "julia/loop")))
    sides = {variant.language: variant for variant in case.variants}
    with table(arguments):
        if julia().juliacall_missing:
            raise SystemExit(f"This script needs juliacall: {julia().juliacall_missing}")
        theirs, ours = defaultdict(list), defaultdict(list)
        for repeat in range(arguments.repeats):
            say(f"Turn {repeat + 1} of {arguments.repeats}")
            for tool, language in ((peers.benchmarktools, "julia"), (peers.pyperf, "python")):
                theirs[tool].append(tool(case, sides[language], arguments.brief).wall_s)
            for name, (targets, host, _) in COMMANDS.items():
                flags = ("--julia-host", host, "--budget", arguments.budget)
                ours[name].append(one_comparison(*targets, *flags))
        parts = [median(times) for times in theirs.values()]
        row("BenchmarkTools, then pyperf", " + ".join(f"{part:.1f} s" for part in parts))
        for name, runs in ours.items():
            times, replicates, found = zip(*runs, strict=True)
            share, most = median(times) / sum(parts), COMMANDS[name][2]
            codes = sorted({code for codes in found for code in codes})
            figure = (
                f"{median(times):.1f} s ({min(times):.1f} to {max(times):.1f}): {share:.2f}; "
                f"{min(replicates)} to {max(replicates)} replicates; "
                f"findings in {sum(map(bool, found))} of {len(runs)} {' '.join(codes)}"
            )
            row(name, figure, f"{most}, with no finding", share <= most and not codes)


if __name__ == "__main__":
    main()
