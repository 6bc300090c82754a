"""Times a suite locally and through a Dask scheduler and one worker on loopback.

    python benchmarks/cluster_overhead.py [--pairs N] [SUITE [OPTION…]]

Run it on a quiet machine, after `xbench setup`. The suite is `smoke` unless one is named. Each time
is a whole command's, from start to exit. The cluster is already up, as a user's is, and is shut
down for the local runs. Exits with 1 if the overhead is 10% or more.

A case stops when its interval is narrow enough, so two runs may differ in how much they measure.
The counts of replicates show whether they did; more pairs average that out.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from cluster.loopback import Loopback

TARGET = 0.10


def timed_run(folder: Path, words: list[str], on_cluster: bool) -> tuple[float, int]:
    """Seconds, and replicates."""
    with Loopback(folder) as net:
        net.joined(net.worker("--nanny"))
        if on_cluster:
            words = [*words, "--scheduler", net.address]
        else:
            net.__exit__()
        start = time.monotonic()
        run = net.start(
            "-m", "xbench", "run", *words, "--json", "--db", folder / "x.duckdb", cwd=Path.cwd()
        )
        status, seconds = run.wait(), time.monotonic() - start
    if status:
        sys.exit(f"xbench run exited with {status}:\n{run.log.read_text()}")
    comparisons = json.loads(run.out.read_text())["comparisons"]
    return seconds, sum(comparison["replicates"] for comparison in comparisons)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--pairs", type=int, default=1)
    given, words = parser.parse_known_args()
    totals = {False: 0.0, True: 0.0}
    for pair in range(given.pairs):
        # The cluster goes first, so that cold caches count against it.
        for on_cluster in (False, True) if pair % 2 else (True, False):
            with tempfile.TemporaryDirectory() as folder:
                seconds, replicates = timed_run(Path(folder), words or ["smoke"], on_cluster)
            totals[on_cluster] += seconds
            where = "cluster" if on_cluster else "local"
            print(f"{where:8} {seconds:7.1f} s  {replicates} replicates", flush=True)
    overhead = totals[True] / totals[False] - 1
    print(f"overhead {overhead:+.1%} (target: under {TARGET:.0%})")
    sys.exit(overhead >= TARGET)


if __name__ == "__main__":
    main()
