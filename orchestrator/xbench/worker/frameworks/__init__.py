"""Array libraries and compilers. Each file here that sets `FRAMEWORK` is one."""

from __future__ import annotations

import sys

from ..discovery import discover
from .framework import Framework

_KNOWN: dict[str, type[Framework]] = {
    framework.package: framework for framework in discover(__name__, "FRAMEWORK")
}


def declared(name: str) -> type[Framework]:
    """The framework that a variant names."""
    return _KNOWN["numpy" if name == "native" else name]


def loaded() -> list[type[Framework]]:
    """Those whose package this process has imported, declared or not."""
    return [framework for package, framework in _KNOWN.items() if package in sys.modules]
