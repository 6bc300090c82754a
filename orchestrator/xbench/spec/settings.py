"""Options as typed → policies, compiler settings, stopping rules and the axes of a sweep."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from xbench.errors import XbenchError
from xbench.model.cases import Check, Compile, Mode, Policies, Stopping, Warmup
from xbench.spec import locations, values
from xbench.spec.options import Options, flag
from xbench.spec.problems import about

MODES: tuple[Mode, ...] = ("forward", "gradient", "task")
DEVICES = ("cpu", "cuda")
DTYPES = ("float16", "float32", "float64")
_ELEMENT_DTYPES = (
    *DTYPES,
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "complex64",
    "complex128",
    "bool",
)
_DTYPE_ALIASES = {
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "complexf32": "complex64",
    "complexf64": "complex128",
    **{f"{short}{bits}": f"float{bits}" for short in ("f", "fp") for bits in (16, 32, 64)},
}

Group = TypeVar("Group", Policies, Compile, Stopping)


def identifier(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise XbenchError(
            f"{values.shown(name)} cannot be a name here. Use letters, digits and _, "
            "and no word that Python reserves."
        )
    return name


def _dtype(value: object, choices: tuple[str, ...]) -> str:
    name = str(getattr(value, "__name__", value))
    return values.word(re.sub(r"^(np|numpy|torch)\.", "", name), choices, _DTYPE_ALIASES)


def case_dtype(value: object) -> str:
    return _dtype(value, DTYPES)


def element_dtype(value: object) -> str:
    return _dtype(value, _ELEMENT_DTYPES)


def device(value: object) -> str:
    return values.word(value, DEVICES, {"gpu": "cuda"})


def with_checker(check: Check, text: str | None, folder: Path) -> Check:
    if text is None:
        return check
    if str(text).strip().lower() == "none":
        return replace(check, enabled=False, function=None)
    return replace(check, enabled=True, function=locations.python_function(str(text), folder))


def _warmup(value: object) -> Warmup:
    text = str(value).strip().lower()
    if text == "auto":
        return Warmup()
    if text in ("none", "0"):
        return Warmup("none")
    try:
        if text[-1:].isalpha():
            return Warmup("seconds", values.seconds(text))
        return Warmup("calls", values.whole(text, 1))
    except XbenchError:
        raise XbenchError(
            f"{values.shown(value)} is not a warm-up. Give auto, none, a count of calls such as "
            "25, or a time such as 0.5s."
        ) from None


def _cpu_target(value: object) -> str:
    if not re.fullmatch(r"\w[\w,;+().-]*", str(value), re.ASCII):
        raise XbenchError(f"{values.shown(value)} is not a CPU target, such as generic or native.")
    return str(value).lower()


def _switch(value: object) -> bool:
    return values.word(value, ("true", "false")) == "true"


def _choice(*choices: str, **aliases: str) -> Callable[[object], str]:
    return lambda value: values.word(value, choices, aliases)


def _swept(parse: Callable[[object], Any]) -> Callable[[object], list[Any]]:
    return lambda value: list(dict.fromkeys(map(parse, values.items(value))))


# Options whose meaning does not depend on the workload. Each takes whatever a user might give.
PARSERS: dict[str, Callable[[object], Any]] = {
    "mode": _swept(_choice(*MODES)),
    "device": _swept(device),
    "dtype": _swept(case_dtype),
    "threads": lambda value: [values.whole(count, 1, 65_536) for count in values.numbers(value)],
    "preset": _swept(str),
    "seed": lambda value: values.whole(value, 0),
    "warmup": _warmup,
    "gc": _choice("on", "between", "off", true="on", false="off"),
    "allocator": _choice("fixed", "system"),
    "julia_host": _choice("auto", "juliacall", "plain"),
    "calls": lambda value: values.whole(value, 1, 1_000_000),
    "julia_optimize": lambda value: values.whole(value, 0, 3),
    "julia_cpu_target": _cpu_target,
    "julia_check_bounds": _choice("yes", "no", "auto", true="yes", false="no"),
    "precision": values.fraction,
    "tolerance": values.fraction,
    "budget": values.seconds,
    "timeout": values.seconds,
    "compile_timeout": values.seconds,
    "rtol": values.not_negative,
    "atol": values.not_negative,
    **dict.fromkeys(
        ("all_variants", "from_python", "control", "tf32", "flush_l2", "torch_compile", "quick"),
        _switch,
    ),
}


def parse_options(options: Options) -> dict[str, Any]:
    """The value of each option in PARSERS that is set."""
    parsed = {}
    for name, value in options.given().items():
        if name in PARSERS:
            with about(flag(name)):
                parsed[name] = PARSERS[name](value)
    if "timeout" in parsed:
        # Someone who bounds a call tightly does not expect to wait ten minutes for the first one.
        parsed.setdefault("compile_timeout", max(60.0, 5 * parsed["timeout"]))
    return parsed


def group(kind: type[Group], parsed: dict[str, Any]) -> Group:
    """One group of settings. Its fields are named after the options, with _s for seconds."""
    options = {field.name: field.name.removesuffix("_s") for field in fields(kind)}
    return kind(**{name: parsed[option] for name, option in options.items() if option in parsed})


def check_for(base: Check, options: Options, parsed: dict[str, Any]) -> Check:
    check = replace(base, **{name: parsed[name] for name in ("rtol", "atol") if name in parsed})
    with about("--check"):
        return with_checker(check, options.check, Path.cwd())
