"""The three files of a new workload."""

import re
import sys
from pathlib import Path

from xbench.errors import XbenchError
from xbench.model.frameworks import FRAMEWORKS
from xbench.spec.locations import absolute, displayed
from xbench.spec.values import shown

_WORKLOAD = """\
description = "Root mean square of the steps between neighbours"
maths = "sqrt(mean((x[i+1] - x[i])^2))"
baseline = "python/numpy"

[params]
n = {{ default = 100_000, minimum = 2 }}

# Every function gets these arguments, in this order.
[inputs]
x = "uniform(n)"

[variants."python/numpy"]
file = "{python}"
forward = "compute"

[variants."julia/loop"]
file = "{julia}"
forward = "compute"
"""
_JULIA = """\
function compute(x)
    total = zero(eltype(x))
    @inbounds @simd for i in 2:length(x)
        total += (x[i] - x[i - 1])^2
    end
    return sqrt(total / (length(x) - 1))
end
"""
_PYTHON = """\
import numpy as np


def compute(x):
    steps = np.diff(x)
    return np.sqrt(steps @ steps / len(steps))
"""
_IMPORTED = {*sys.stdlib_module_names, "numpy", "scipy", "numba", "xbench"}
_IMPORTED |= {package for traits in FRAMEWORKS.values() for package in traits.requires}


def write_workload(name: str) -> list[Path]:
    """Writes all three files or none, and never over an existing one. The TOML file comes first."""
    base = absolute(name.removesuffix(".toml"), Path.cwd())
    stem = name.removesuffix(".toml").rpartition("/")[2]
    if not re.fullmatch(r"[^\W_][\w -]{0,99}", stem):
        raise XbenchError(
            f"{shown(stem)} cannot name a workload. Start with a letter or digit, and go on with "
            "up to 99 letters, digits, _ and -."
        )
    # A file called random.py would be imported in place of Python's own.
    python, julia = f"{stem}_impl.py" if stem in _IMPORTED else f"{stem}.py", f"{stem}.jl"
    files = {
        base.parent / f"{stem}.toml": _WORKLOAD.format(python=python, julia=julia),
        base.parent / julia: _JULIA,
        base.parent / python: _PYTHON,
    }
    written: list[Path] = []
    try:
        base.parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as stream:
                written.append(path)
                stream.write(text)
    except OSError as error:
        for path in written:
            path.unlink()
        place = displayed(Path(error.filename or base))
        if isinstance(error, FileExistsError):
            raise XbenchError(
                f"{place} exists, so nothing was written. Use another name."
            ) from None
        raise XbenchError(f"cannot write {place}: {error.strerror}. Use another folder.") from None
    return written
