"""Holds today's xbench against release e7f8652: an addition passes, a rename or a removal fails.

The files in golden/ were made by running that release, and are never written again.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def golden(name):
    return json.loads((HERE / "golden" / f"{name}.json").read_text(encoding="utf-8"))


def assert_kept(name, part, today):
    lost = list(losses(golden(name)[part], today, part))
    assert not lost, "\n".join(lost)


def losses(released, today, path):
    """What the release had and today lacks. A dict or a set may grow, and a tuple at its end."""
    if isinstance(today, set):
        yield from (f"{path}: {name} is gone" for name in released if name not in today)
    elif isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key in today:
                yield from losses(value, today[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone; it was {value!r}"
    elif isinstance(today, tuple):
        yield from losses(released, list(today[: len(released)]), path)
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif released != today:
        yield f"{path} was {released!r}, and is now {today!r}"


def output(*arguments, cwd, status=0):
    """What the command line prints. Its database is in `cwd`."""
    done = subprocess.run(
        [sys.executable, "-m", "xbench", *map(str, arguments)],
        env=os.environ | {"XBENCH_DB": str(cwd / "xbench.duckdb"), "XBENCH_JULIA_OFFLINE": "1"},
        cwd=cwd,
        timeout=300,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def document(*arguments, cwd, status=0):
    return json.loads(output(*arguments, "--json", cwd=cwd, status=status))
