"""Loads whatever can be found, for `xbench list`. One bad file does not hide the others."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from xbench.errors import XbenchError
from xbench.spec import catalogue
from xbench.spec.files import read_toml
from xbench.spec.options import Options
from xbench.spec.suite.loader import Suite, load_suite, read_suite
from xbench.spec.workload.definition import Workload
from xbench.spec.workload.loader import load_workload


def all_workloads(warn: Callable[[str], None]) -> list[Workload]:
    found = []
    for _, path in sorted(catalogue.workload_files().items()):
        try:
            found.append(load_workload(path))
        except XbenchError as error:
            warn(str(error))
    return found


def all_suites(warn: Callable[[str], None]) -> dict[str, str]:
    """Name → description."""
    found = {}
    for name, path in catalogue.suite_files().items():
        try:
            found[name] = read_suite(path)[1].description
        except XbenchError as error:
            warn(str(error))
    return found


def look_up(name: str) -> tuple[list[Workload], Suite | None]:
    """A workload alone, or a suite with its workloads."""
    workloads, suites = catalogue.workload_files(), catalogue.suite_files()
    path = catalogue.find_workload(name, suites | workloads, Path.cwd())
    if "workloads" not in read_toml(path):
        return [load_workload(path)], None
    suite = load_suite(path, Options())
    return list(suite.workloads), suite
