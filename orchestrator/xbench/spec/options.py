"""What a user asked for, as they typed it. None, or nothing, leaves the default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from xbench.errors import XbenchError
from xbench.spec.values import shown

Assignments = str | Sequence[str] | Mapping[str, Any]
Swept = str | Sequence[str]


@dataclass(frozen=True)
class Options:
    """The options of `xbench compare` that shape cases. Texts and plain Python values both do."""

    params: Assignments = ()  # ["n=10,100"] or {"n": [10, 100]}
    inputs: Assignments = ()  # ["x=uniform(n)"] or {"x": "uniform(n)", "k": 3}
    preset: Swept | None = None
    variants: Swept = ()
    all_variants: bool | None = None
    baseline: str | None = None
    from_python: bool | None = None
    control: bool | None = None
    mode: Swept | None = None
    device: Swept | None = None
    dtype: Swept | None = None
    threads: str | int | Sequence[int] | None = None
    seed: str | int | None = None
    warmup: str | int | None = None
    gc: str | None = None
    allocator: str | None = None
    julia_host: str | None = None
    calls: str | int | None = None
    tf32: bool | None = None
    flush_l2: bool | None = None
    julia_optimize: str | int | None = None
    julia_cpu_target: str | None = None
    julia_check_bounds: str | bool | None = None
    torch_compile: bool | None = None
    precision: str | float | None = None
    tolerance: str | float | None = None
    budget: str | float | None = None
    quick: bool | None = None
    timeout: str | float | None = None
    compile_timeout: str | float | None = None
    rtol: str | float | None = None
    atol: str | float | None = None
    check: str | None = None
    output: str | None = None
    python: str | Path | None = None
    julia_project: str | Path | None = None

    def given(self) -> dict[str, Any]:
        """The options that are set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if _is_set(value)}

    def overridden_by(self, other: Options) -> Options:
        params = assignments(self.params, "params") | assignments(other.params, "params")
        return replace(replace(self, **other.given()), params=params)


def _is_set(value: object) -> bool:
    return value is not None and not (isinstance(value, tuple | list | dict) and not value)


def flag(name: str) -> str:
    """The command line's name for an option."""
    singular = {"params": "param", "inputs": "input", "variants": "variant"}
    return "--" + singular.get(name, name).replace("_", "-")


def assignments(given: Assignments | None, option: str) -> dict[str, Any]:
    """NAME=VALUE texts as a dict, in order."""
    if isinstance(given, Mapping):
        return dict(given)
    found: dict[str, Any] = {}
    for text in [given] if isinstance(given, str) else given or ():
        name, equals, value = (part.strip() for part in str(text).partition("="))
        if not (equals and name.isidentifier() and value):
            example = "n=1000" if option == "params" else "'x=uniform(1000)'"
            raise XbenchError(
                f"{flag(option)} {shown(text)} is not NAME=VALUE. Write {flag(option)} {example}."
            )
        if name in found:
            raise XbenchError(f"{flag(option)} sets '{name}' twice. Give each name once.")
        found[name] = value
    return found
