"""Finds what a folder's files supply, so that a new one needs no entry in any list."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from typing import Any


def discover(package: str, attribute: str) -> list[Any]:
    """`attribute` of each module of `package` that has it."""
    found = pkgutil.iter_modules(sys.modules[package].__path__, f"{package}.")
    modules = [importlib.import_module(entry.name) for entry in found]
    return [getattr(module, attribute) for module in modules if hasattr(module, attribute)]
