"""What a machine reports of itself, and whether that suits a case."""

import hashlib
import importlib.util
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xbench.cluster.places import BUILT_IN_FOLDERS
from xbench.errors import XbenchError
from xbench.measure.admission import Capacity, capacity_here, obstacle
from xbench.model.cases import Case
from xbench.model.results import Machine
from xbench.paths import PACKAGE, data_root
from xbench.runtimes.files import files_under
from xbench.runtimes.julia.install import examine_julia

# ("python", package), ("julia", package), ("runtime", "julia") or ("interpreter", path)
Want = tuple[str, str]


@dataclass(frozen=True)
class Report:
    capacity: Capacity
    has: frozenset[Want]  # of what was asked about

    @property
    def machine(self) -> Machine:
        return self.capacity.machine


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
    return Report(capacity_here(), frozenset(has))


def _importable(name: str) -> bool:
    return importlib.util.find_spec(name.partition(".")[0]) is not None


def objection(case: Case, report: Report) -> str | None:
    return obstacle(case, report.capacity)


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
