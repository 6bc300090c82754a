"""Makes the published run of the catalogue, in two steps.

measure  runs the suites at both efforts, with a first call for every variant and a cause for each
         gap past 2×. Run it again to go on after an interruption or an edit:
         only what is missing or outdated is measured. Unknown options go to `xbench run`.
export   turns each suite's newest run into results/catalogue.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from catalogue_export import EXPORT, ROOT, write_export

from xbench.errors import XbenchError
from xbench.units import size

SUITES = ("libtask", "tullio", "activations", "softsort", "mobile", "micro", "science", "accuracy")
BOTH_EFFORTS = ("--effort", "plain,tuned")
FOR_READERS = ("--explain-gaps", "--first-calls")
INSTEAD = {
    "tullio": (*BOTH_EFFORTS, "--budget", "180"),  # compiling its variants takes a minute
    # torch.compile and LoopVectorization would compile for an hour over its 118 cases.
    "activations": (
        *("--precision", "0.2", "--variant"),
        "julia/broadcast,julia/nnlib,julia/simd,python/numpy,python/torch,python/jax,python/numba",
    ),
    # Each configuration names the variants that are fair rivals under it.
    "mobile": ("--tag", "efforts", "--precision", "0.2"),
}
VARIANT_FAILED = 1  # xbench's exit status; the other suites are still worth measuring


def measure(suites: list[str], db: Path, passed_on: list[str]) -> None:
    failed = []
    for suite in suites:
        # On two cores, the suite's own 4 and 8 threads would only be skipped.
        few = ["--threads", "1,2"] if suite == "mobile" and (os.cpu_count() or 1) < 4 else []
        options = [*INSTEAD.get(suite, BOTH_EFFORTS), *FOR_READERS, "--early", *few, *passed_on]
        arguments = ["run", suite, *options, "--resume", "--db", db]
        status = subprocess.run([sys.executable, "-m", "xbench", *arguments]).returncode
        if status == VARIANT_FAILED:
            failed.append(suite)
        elif status:
            sys.exit(f"The suite {suite} stopped with status {status}. Run this again to go on.")
    if failed:
        sys.exit(f"A variant failed in {', '.join(failed)}. Fix it, and run this again.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, allow_abbrev=False, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=("measure", "export"))
    parser.add_argument("--suites", default=",".join(SUITES), help="default: %(default)s")
    parser.add_argument("--db", type=Path, default=ROOT / "results" / "catalogue.duckdb")
    parser.add_argument("--export", type=Path, default=EXPORT, help="default: results/catalogue")
    asked, passed_on = parser.parse_known_args()
    suites = [suite for suite in asked.suites.split(",") if suite]
    if asked.step == "measure":
        return measure(suites, asked.db, passed_on)
    if passed_on:
        parser.error(f"only `measure` takes {' '.join(passed_on)}")
    return print(f"Wrote {asked.export}: {size(write_export(asked.db, suites, asked.export))}.")


if __name__ == "__main__":
    try:
        main()
    except XbenchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to go on.")
