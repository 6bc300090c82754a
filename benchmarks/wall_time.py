"""The wall time of julia/loop against python/numpy on ackley, beside other tools at their defaults.

Each tool is timed from its command's start to its end. Both hosts are measured, whatever
`--julia-host` says. Expect about 2 minutes.
"""

import json
from statistics import median

import peers
from harness import ACKLEY, case_of, julia, options_of, parser, row, table, timed_compare

from xbench.model.cases import Case
from xbench.units import duration

TARGETS = {"plain": (0.25, "a quarter or less"), "juliacall": (0.5, "half or less")}


def peer_seconds(case: Case, brief: bool) -> float:
    """Shows what each peer reports, and returns the time of pyperf plus BenchmarkTools."""
    sides = {variant.language: variant for variant in case.variants}
    readings = {
        "BenchmarkTools": peers.benchmarktools(case, sides["julia"], brief),
        "pyperf": peers.pyperf(case, sides["python"], brief),
        "timeit": peers.timeit(case, sides["python"], brief),
        "torch.utils.benchmark": peers.torch_benchmark(case, sides["python"], brief),
    }
    for tool, reading in readings.items():
        times = ", ".join(f"{name} {duration(ns)}" for name, ns in reading.times_ns.items())
        side = "julia/loop" if tool == "BenchmarkTools" else "python/numpy"
        row(f"{tool} on {side}", f"{reading.wall_s:.1f} s; {times}")
    return readings["pyperf"].wall_s + readings["BenchmarkTools"].wall_s


def one_comparison(host: str, budget: str) -> tuple[float, bool]:
    """Its wall time, and whether it reached ±3%."""
    wall_s, output = timed_compare(*ACKLEY, "--julia-host", host, "--budget", budget)
    comparison = json.loads(output)["comparisons"][0]
    ours = next(variant for variant in comparison["variants"] if variant["language"] == "julia")
    half = ours["ratio_ci"][1] / ours["ratio"] - 1 if ours["ratio_ci"] else float("inf")
    figure = f"ratio {ours['ratio']:.3f} ±{half:.1%} from {comparison['replicates']} replicates"
    row(f"xbench, {host} host", f"{wall_s:.1f} s; {figure}")
    return wall_s, half <= 0.03


def main() -> None:
    options = parser(__doc__, host="auto")
    options.add_argument("--repeats", type=int, default=3, help="of xbench, for each host")
    options.add_argument("--brief", action="store_true", help="cut the peers short, as a try-out")
    arguments = options.parse_args()
    case = case_of(["ackley"], options_of(arguments, variants=("python/numpy", "julia/loop")))
    with table(arguments):
        theirs = peer_seconds(case, arguments.brief)
        for host, (share, target) in TARGETS.items():
            measure = f"Median wall time, {host} host, against pyperf plus BenchmarkTools"
            if host == "juliacall" and julia().juliacall_missing:
                row(measure, f"not measured: {julia().juliacall_missing}", target)
                continue
            runs = [one_comparison(host, arguments.budget) for _ in range(arguments.repeats)]
            ours = median(wall_s for wall_s, _ in runs)
            met = ours <= share * theirs and all(precise for _, precise in runs)
            figure = f"{ours:.1f} s against {theirs:.1f} s: {ours / theirs:.2f}×"
            row(measure, figure, f"{target}, at ±3%", met)


if __name__ == "__main__":
    main()
