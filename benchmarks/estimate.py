"""Holds the estimate of `xbench run --dry-run` against the time that the run then takes.

Each suite gets an empty database, and is estimated before its run and again after it, when the
database has its results. `--after-quick` also estimates from a `--quick` run's. With no suite
named, it takes one case and a sweep of twenty, in about a minute.
"""

import json
import tempfile
from pathlib import Path

from harness import parser, row, table, timed, xbench_command

WITHIN = 2
ACKLEY = '[[workloads]]\nname = "ackley"\n'
OWN_SUITES = {
    "one-case": ACKLEY,
    "sweep": f"""{ACKLEY}variants = ["python/numpy", "julia/loop"]
params = {{ n = {list(range(100, 2001, 100))} }}
""",
}


def estimate_s(command: list[str]) -> float:
    return json.loads(timed([*command, "--dry-run", "--json"])[1])["estimated_s"]


def hold(name: str, command: list[str], after_quick: bool) -> None:
    estimates = {"no history": estimate_s(command)}
    if after_quick:
        timed([*command, "--quick"])
        estimates["after a quick run"] = estimate_s(command)
    true_s, _ = timed(command)
    estimates["after the run"] = estimate_s(command)
    for history, seconds in estimates.items():
        share = seconds / true_s
        figure = f"{seconds:.1f} s against {true_s:.1f} s: {share:.2f}×"
        row(f"{name}, {history}", figure, f"within {WITHIN}×", 1 / WITHIN <= share <= WITHIN)


def main() -> None:
    options = parser(__doc__, host="auto")
    options.add_argument("suites", nargs="*", metavar="SUITE", default=list(OWN_SUITES))
    options.add_argument("--after-quick", action="store_true")
    arguments = options.parse_args()
    flags = ["--julia-host", arguments.julia_host, "--budget", arguments.budget]
    with table(arguments), tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(arguments.suites):
            suite = name
            if name in OWN_SUITES:
                suite = Path(folder, f"{name}.toml")
                suite.write_text(OWN_SUITES[name], encoding="utf-8")
            command = xbench_command("run", suite, *flags, "--db", f"{folder}/{number}.duckdb")
            hold(name, command, arguments.after_quick)


if __name__ == "__main__":
    main()
