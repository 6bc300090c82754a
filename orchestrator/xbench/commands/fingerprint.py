"""Whether a stored result is of a case's code and options as they are now."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import cache
from pathlib import Path

from xbench.commands.check.import_roots import import_roots
from xbench.errors import XbenchError
from xbench.model.cases import Case, Function, Input, Variant
from xbench.model.identity import case_id
from xbench.model.results import Comparison
from xbench.runtimes.python import default_python, module_files
from xbench.runtimes.sources import read_source


def fingerprints(cases: Iterable[Case]) -> dict[str, str]:
    """By case id. Code counts by its contents, so a checkout may move."""
    code = cache(_code)

    def plain(value: object) -> object:
        if isinstance(value, Variant):
            python = None if value.traits.has_projects else value.python or default_python()
            own = code(value.function, python, value.python_path, value.julia_project)
            places = {"python": python, "python_path": None, "julia_project": None}
            return vars(value) | places | {"function": own}
        if isinstance(value, Function):  # an input maker, or a check
            return code(value, None, (), None)
        if isinstance(value, Input):
            return vars(value) | {"path": None}  # the case's id has the file's contents
        return vars(value) if is_dataclass(value) else str(value)

    def fingerprint(case: Case) -> str:
        stopping = replace(case.stopping, quick=False)  # a full result also answers a quick run
        bare = replace(case, stopping=stopping, description="", maths="", command="")
        return hashlib.sha256(json.dumps(bare, default=plain, sort_keys=True).encode()).hexdigest()

    return {case_id(case): fingerprint(case) for case in cases}


def is_current(stored: Comparison, case: Case, fingerprint: str) -> bool:
    if not stored.complete or (stored.provisional and not case.stopping.quick):
        return False
    if stored.fingerprint is not None:
        return stored.fingerprint == fingerprint
    # Format 1 has no fingerprint, so what it does hold must do.
    then = [(each.name, each.source and each.source.sha256) for each in stored.variants]
    now = [(each.name, (source := read_source(each)) and source.sha256) for each in case.variants]
    asked = (case.seed, case.stopping.finest, case.stopping.tolerance)
    return then == now and (stored.seed, stored.precision, stored.tolerance) == asked


def _code(
    function: Function, python: Path | None, roots: tuple[Path, ...], project: Path | None
) -> list[str | None]:
    """A function's name, and digests of the user's code and project files behind it."""
    if python:
        with suppress(XbenchError):  # measuring says what is wrong with the interpreter
            roots += tuple(root for root in import_roots(python) if not (root / "os.py").exists())
    files = [function.file] if function.file else [*module_files(function.module or "", roots)]
    if project:
        files += sorted([*project.glob("*Project.toml"), *project.glob("*Manifest*.toml")])
        files += (
            project.glob(f"src/{function.module.partition('.')[0]}.jl") if function.module else ()
        )
    holder = Variant("", "python", function, python_path=roots, julia_project=project)
    parts = [Function("", file) for file in files]
    if function.source is not None:
        parts[0] = function
    sources = (read_source(replace(holder, function=part)) for part in parts)
    return [function.name, function.module, *(source.sha256 for source in sources if source)]
