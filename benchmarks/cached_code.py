"""Whether code from the compile cache times as freshly compiled code does.

Each variant is interleaved with a copy of itself that has no cache. The first replicate is left
out, since both compile in it. Expect about a minute.
"""

from dataclasses import replace
from unittest.mock import patch

from harness import case_of, options_of, parser, results, row, table

from xbench.analysis.statistics import log_interval, paired_ratios
from xbench.measure.pool import WorkerPool
from xbench.runtimes.compiled import CompileCache

SUBJECTS = [  # each can be cached, and takes long enough to compile for that
    ("soft_sort", "julia/simd"),
    ("soft_sort", "julia/loop"),
    ("ackley", "python/numba"),
]
FRESH = "/fresh"
start = WorkerPool._launch


def start_fresh_copy(pool, case, variant):
    if variant.name.endswith(FRESH):
        with patch.object(pool, "_caches", None):
            return start(pool, case, variant)
    return start(pool, case, variant)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    use, drew = CompileCache.use, []

    def noted(cache):
        drew.append(not use(cache))
        return not drew[-1]

    with (
        table(arguments),
        patch.object(WorkerPool, "_launch", start_fresh_copy),
        patch.object(CompileCache, "use", noted),
    ):
        for workload, name in SUBJECTS:
            options = options_of(arguments, variants=(name,), precision="2%")
            case = case_of([workload], options)
            (cached,) = case.variants
            fresh = replace(cached, name=name + FRESH)
            pair = replace(case, variants=(fresh, cached), baseline=fresh.name)
            results(replace(pair, stopping=replace(pair.stopping, budget_s=0.1)))  # seen before
            drew.clear()
            times = [result.replicate_times_ns[1:] for result in reversed(results(pair))]
            ratio, low, high = log_interval(paired_ratios(*times))
            figure = f"{ratio:.3f} ({low:.3f} to {high:.3f})" if any(drew) else "not cached"
            row(f"{workload}, {name}", figure, "within 3%", any(drew) and abs(ratio - 1) < 0.03)


if __name__ == "__main__":
    main()
