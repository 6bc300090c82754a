"""Builds the site of 10,000 comparisons and 10 million samples, and of a tenth of that.

    python benchmarks/scale_site.py [--keep DIR]

It does so for 400 cases measured again and again, and for cases that all differ, which is the
most pages that so many comparisons can need. The records are synthetic.
Exits with 1 past 60 s, 2 GB or a front page of 3 MB, or if cost grows faster than the data.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scale_store import SIZES, WORKLOADS, build

from xbench.store import database

TARGETS = {"time (s)": 60, "peak memory (MB)": 2000, "front page (MB)": 3}
COUNTS = (1000, 10_000)


def prepare(folder: Path, comparisons: int) -> None:
    repeated, distinct = (folder / f"{kind}{comparisons}.duckdb" for kind in ("", "distinct"))
    if not repeated.exists():
        build(repeated, comparisons)
    if not distinct.exists():
        shutil.copyfile(repeated, distinct)
        with database.connect(distinct, write=True) as connection:
            connection.execute(
                f"""UPDATE stored_comparisons SET case_id = comparison_id, params = json_object(
                    'n', (params->>'n')::BIGINT, 'batch', 1 + position // {WORKLOADS * SIZES})"""
            )


def measure(db: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch)
        start = time.perf_counter()
        command = [sys.executable, "-m", "xbench", "site", site, "--db", db]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"xbench site failed on {db}")
        front = [site / "index.html", *(site / "assets").iterdir()]
        return {
            "time (s)": seconds,
            "processor time (s)": usage.ru_utime + usage.ru_stime,
            "peak memory (MB)": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
            "front page (MB)": sum(path.stat().st_size for path in front) / 1e6,
            "whole site (MB)": sum(path.stat().st_size for path in site.rglob("*.*")) / 1e6,
        }


def report(title: str, tenth: dict[str, float], whole: dict[str, float]) -> bool:
    print(f"{title:24}{'1,000':>9}{'10,000':>9}{'growth':>9}")
    for name, large in whole.items():
        print(f"  {name:22}{tenth[name]:9.1f}{large:9.1f}{large / tenth[name]:8.1f}×")
    return all(whole[name] <= min(limit, 10 * tenth[name]) for name, limit in TARGETS.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--keep", type=Path, help="build the databases here, or reuse them")
    keep = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        # Elsewhere, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(prepare, [folder] * len(COUNTS), COUNTS))
        met = [
            report(title, *(measure(folder / f"{kind}{count}.duckdb") for count in COUNTS))
            for title, kind in (("400 cases, repeated", ""), ("every case different", "distinct"))
        ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
