"""Runs the Julia tests and then pytest. Arguments that pick tests leave the Julia ones out."""

import os
import subprocess
import sys
from pathlib import Path

from xbench.errors import XbenchError
from xbench.runtimes.julia.install import JuliaInstall, find_julia
from xbench.runtimes.julia.probe import stacked

ROOT = Path(__file__).resolve().parent.parent
IN_TWO = ["--numprocesses=2", "--dist=loadfile"]  # a file's tests share their workers


def as_test_path(argument: str, previous: str) -> str | None:
    """The argument as an absolute path, if it names tests from here or from the checkout."""
    file, separator, test = argument.partition("::")
    if file and previous not in ("-k", "-m"):
        for path in (Path(file).resolve(), ROOT / file):
            if path.is_relative_to(ROOT / "tests") and path.exists():
                return f"{path}{separator}{test}"
    return None


def run_julia_tests(julia: JuliaInstall) -> int:
    return subprocess.call(
        [julia.executable, "--startup-file=no", ROOT / "julia" / "test" / "runtests.jl"],
        env={**os.environ, **stacked(julia.project, ROOT / "julia")},
        stdin=subprocess.DEVNULL,
        cwd=ROOT,
    )


def main(arguments: list[str]) -> int:
    julia = find_julia(lambda message: print(message, file=sys.stderr, flush=True))
    paths = list(map(as_test_path, arguments, ["", *arguments]))
    picked = any(paths) or any(argument.startswith(("-k", "-m")) for argument in arguments)
    julia_failed = not picked and run_julia_tests(julia) != 0
    passed_on = [path or argument for path, argument in zip(paths, arguments, strict=True)]
    command = [sys.executable, "-P", "-m", "pytest", *([] if picked else IN_TWO), *passed_on]
    status = subprocess.call(command, cwd=ROOT)
    if julia_failed:
        print("The Julia tests failed; their output is above pytest's.", file=sys.stderr)
    return status or int(julia_failed)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except XbenchError as error:
        print(f"xbench: {error}", file=sys.stderr)
        sys.exit(2)
