"""Runs a step as soon as a package is imported, before the importing code can use it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _Finder:
    def __init__(self, package: str, *steps: Callable[[], None]) -> None:
        self.package, self.steps = package, steps

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == self.package else None
        if spec is None or spec.origin is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_then_step(module: ModuleType) -> None:
            execute(module)
            for step in self.steps:
                step()

        loader.exec_module = execute_then_step
        return spec


def after_import(package: str, *steps: Callable[[], None]) -> None:
    """This replaces any earlier steps for the package."""
    others = [f for f in sys.meta_path if not (isinstance(f, _Finder) and f.package == package)]
    sys.meta_path[:] = [_Finder(package, *steps), *others]
