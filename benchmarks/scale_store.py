"""Times queries on a database of 10,000 comparisons and 10 million samples, and on a tenth of it.

    python benchmarks/scale_store.py [--keep DIR]

Exits with 1 if a query on `results` takes over a second, or if cost grows faster than the data.
The records are synthetic. Other scripts use `build` for a database of their own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import made_up
from xbench.store import database
from xbench.store.rows import comparison_rows, run_rows
from xbench.store.write import write

VARIANTS = {"python/numpy": 1.0, "python/torch": 1.3, "julia/loop": 0.6, "julia/tullio": 0.8}
WORKLOADS, SIZES = 25, 8  # a run has every size of every workload
ROUNDS = 50  # with 5 replicates and 4 variants, 1,000 samples a comparison
TARGET_S = 1.0
QUERIES = {
    "results": "SELECT workload, variant, geomean(ratio) FROM results GROUP BY ALL",
    "results of one case": "FROM results WHERE workload = 'work3' AND (params->>'n') = '100'",
    "best": "SELECT workload, params, variant, time_ns FROM best",
    "history": "SELECT max(change) FROM history",
    "samples": "SELECT variant, avg(time_ns) FROM samples GROUP BY ALL",
}


def build(db: Path, comparisons: int) -> None:
    """Runs of 200 cases each, on two machines in turn, through the code that stores real ones."""
    database.prepare(db)
    for first in range(0, comparisons, WORKLOADS * SIZES):
        run = made_up.run()
        run = replace(run, status="done", finished_at=run.started_at)
        numbers = range(first, min(first + WORKLOADS * SIZES, comparisons))
        entries = [comparison_rows(_comparison(n), run.run_id, n) for n in numbers]
        with database.connect(db, write=True) as connection:
            connection.begin()
            write(connection, [run_rows(run), *entries])
            connection.commit()


def _comparison(number: int):
    visit, case = divmod(number, WORKLOADS * SIZES)
    workload, step = divmod(case, SIZES)
    size = 10 ** (step + 1)
    drift = 1 + number % 97 / 2000
    times = {
        name: drift * (size * factor * (1 + workload / 10) + 900 / factor)
        for name, factor in VARIANTS.items()
    }
    machine = made_up.machine(("desk", "server")[visit % 2])
    return made_up.comparison(
        f"work{workload}", times=times, rounds=ROUNDS, params={"n": size}, machine=machine
    )


def seconds_for(db: Path, query: str) -> tuple[float, float]:
    """Median wall and CPU time of five whole commands, start-up included."""
    walls, cpus = [], []
    for _ in range(5):
        start, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "xbench", "sql", query, "--json", "--db", db]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        walls.append(time.perf_counter() - start)
        after = os.times()
        user = after.children_user - before.children_user
        cpus.append(user + after.children_system - before.children_system)
    return median(walls), median(cpus)


def measure(db: Path, comparisons: int) -> dict[str, float]:
    start = time.perf_counter()
    if not db.exists():
        build(db, comparisons)
        print(f"Built {comparisons:,} comparisons in {time.perf_counter() - start:.0f} s.")
    figures = {}
    for name, query in QUERIES.items():
        figures[f"{name}, wall s"], figures[f"{name}, CPU s"] = seconds_for(db, query)
    return figures | {"file (MB)": db.stat().st_size / 1e6}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--keep", type=Path, help="build the databases here, or reuse them")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        tenth, whole = (measure(folder / f"{n}.duckdb", n) for n in (1000, 10_000))
    print(f"{'comparisons':28}{'1,000':>9}{'10,000':>9}{'growth':>9}")
    for name, large in whole.items():
        print(f"{name:28}{tenth[name]:9.2f}{large:9.2f}{large / tenth[name]:8.1f}×")
    slow = any(large > TARGET_S for name, large in whole.items() if name.startswith("results"))
    return int(slow or any(large > 10.5 * tenth[name] for name, large in whole.items()))


if __name__ == "__main__":
    sys.exit(main())
