"""What a machine reports of itself, and whether that suits a case."""

import hashlib
import importlib.util
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xbench.cluster.neighbours import files_under
from xbench.cluster.places import BUILT_IN_FOLDERS
from xbench.errors import XbenchError
from xbench.measure.admission import COPIES_IN_A_WORKER, mismatch
from xbench.measure.inputs import input_bytes
from xbench.paths import PACKAGE, data_root
from xbench.records import Machine
from xbench.runtime.julia import examine_julia
from xbench.runtime.machine import free_memory_bytes, this_machine, usable_cores
from xbench.spec.model import Case
from xbench.units import size

# ("python", package), ("julia", package), ("runtime", "julia") or ("interpreter", path)
Want = tuple[str, str]


@dataclass(frozen=True)
class Report:
    machine: Machine
    cores: int  # those that the worker may use
    free_memory_bytes: int
    has: frozenset[Want]  # of what was asked about


def wants(case: Case) -> frozenset[Want]:
    found: set[Want] = set()
    for variant in (case.reference, *case.variants):
        if variant.language == "julia":
            found.add(("runtime", "julia"))
        if variant.python:
            found.add(("interpreter", str(variant.python)))
        else:
            found.update((variant.language, name) for name in variant.requires)
    return frozenset(found)


def survey(asked: Iterable[Want]) -> Report:
    """It installs nothing."""
    asked = set(asked)
    has = {("python", name) for kind, name in asked if kind == "python" and _importable(name)}
    has |= {(k, path) for k, path in asked if k == "interpreter" and os.access(path, os.X_OK)}
    with suppress(XbenchError):  # measuring says what is wrong with Julia, if it comes to that
        if ("runtime", "julia") in asked and (julia := examine_julia(lambda _: None)):
            has |= {("runtime", "julia"), *(("julia", name) for name in julia.packages)}
    return Report(this_machine(), len(usable_cores()), free_memory_bytes(), frozenset(has))


def _importable(name: str) -> bool:
    return importlib.util.find_spec(name.partition(".")[0]) is not None


def memory_needed(case: Case) -> int:
    return input_bytes(case) * COPIES_IN_A_WORKER * len(case.variants)


def objection(case: Case, report: Report) -> str | None:
    """Why the machine cannot run the case at all."""
    if reason := mismatch(case, report.machine, report.cores):
        return reason
    if (needed := memory_needed(case)) > report.free_memory_bytes:
        free = size(report.free_memory_bytes)
        return f"it needs about {size(needed)} of memory, and {free} is free. Use a smaller size."
    return None


def code_digest() -> str:
    """Two checkouts can share a version number and still measure differently."""
    digest, root = hashlib.sha256(), data_root()
    folders = [root / name for name in (*BUILT_IN_FOLDERS, "julia/src", "julia/ext")]
    for folder in (PACKAGE, *folders):
        names = (file.relative_to(folder) for file in files_under(folder))
        for name in sorted(filter(_is_code, names)):
            digest.update(os.fsencode(name) + b"\0" + (folder / name).read_bytes())
    return digest.hexdigest()[:8]


def _is_code(name: Path) -> bool:
    return name.suffix in (".py", ".jl") and name.parts[0] != "data"  # a wheel's copy of the rest
