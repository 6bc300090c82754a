"""xbench's times for mobilenet_v2 on IREE, against those of IREE's own iree-benchmark-module.

Both run the same module, on the same cores and with the same allocator settings. They take turns,
and each row gives the medians. It needs the extra `iree`. Expect about two minutes.
"""

import os
import runpy
import tempfile
from pathlib import Path
from statistics import median

import jax
import numpy as np
from harness import case_of, looping_alone, options_of, parser, row, table
from iree.runtime.benchmark import benchmark_module

from xbench.model.cases import Case, Variant
from xbench.runtimes.machine import measuring_cores, usable_cores
from xbench.runtimes.policies import environment_for
from xbench.worker.frameworks.iree import compile_cached, export

LIMIT = 0.1


def network(case: Case, variant: Variant, folder: Path) -> tuple[str, list[str]]:
    """Its StableHLO, and its arguments as the tool takes them."""
    code, maker = runpy.run_path(str(variant.function.file)), case.inputs[1].maker
    rng = np.random.default_rng(0)
    image = rng.normal(size=case.inputs[0].shape).astype(case.dtype)
    weights = runpy.run_path(str(maker.file))[maker.name](rng, case.dtype)
    arguments = code[variant.prepare](image, weights)
    files = []
    for number, array in enumerate(jax.tree.leaves(arguments)):
        np.save(file := folder / f"{number}.npy", array)
        files.append(f"@{file}")
    return export(code[variant.function.name], arguments).mlir_module(), files


def tool_ns(case: Case, variant: Variant, module: Path, inputs: list[str], seconds: float) -> float:
    cores, everywhere = measuring_cores(case.threads), usable_cores()
    os.sched_setaffinity(0, cores)
    try:
        (result,) = benchmark_module(
            module,
            "main",
            inputs,
            device=dict(variant.options)["driver"],
            task_topology_cpu_ids=",".join(map(str, cores)),  # else its workers take any core
            benchmark_min_time=f"{seconds}s",
            time_unit="ns",
        )
    finally:
        os.sched_setaffinity(0, everywhere)
    return result.report["real_time"]


def main() -> None:
    given = parser(__doc__)
    given.add_argument("--threads", default="1,2", help="for local-task; default: %(default)s")
    given.add_argument("--turns", type=int, default=5, help="default: %(default)s")
    given.add_argument("--seconds", type=float, default=1, help="a turn; default: %(default)s")
    arguments = given.parse_args()
    with table(arguments, needs_julia=False), tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), arguments.seconds
        for threads in arguments.threads.split(","):
            options = options_of(arguments, all_variants=True, threads=threads)
            case = case_of(["mobilenet_v2"], options)
            os.environ.update(environment_for(case))
            variants = [variant for variant in case.variants if variant.framework == "iree"]
            stablehlo, inputs = network(case, variants[0], folder)
            for variant in variants:
                asked = dict(variant.options)
                if asked["driver"] == "local-sync" and case.threads > 1:
                    continue
                if not (module := folder / f"{asked['target']}.vmfb").exists():
                    module.write_bytes(compile_cached(stablehlo, asked["target"]).module)
                with looping_alone(case, variant) as loop:
                    turns = [
                        (loop(seconds), tool_ns(case, variant, module, inputs, seconds))
                        for _ in range(arguments.turns)
                    ]
                ours, theirs = (median(side) / 1e6 for side in zip(*turns, strict=True))
                ratio = median(a / b for a, b in turns)
                figure = f"{ours:.2f} ms against {theirs:.2f} ms; ratio {ratio:.3f}"
                label = f"`{variant.name}`, threads={threads}"
                row(label, figure, f"within {LIMIT:.0%}", abs(ratio - 1) <= LIMIT)


if __name__ == "__main__":
    main()
