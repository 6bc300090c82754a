"""Calls a user's function that makes inputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import values
from .channel import Message
from .loading import UsageError, explain, find_function, load_code, location
from .values.columns import field_names

_GIVEN = ("rng", "dtype")


def make_input(request: Message) -> Message:
    make = find_function(load_code(request), request["function"])
    given = {"rng": np.random.default_rng(request["seed"]), "dtype": np.dtype(request["dtype"])}
    made = _call(make, given, request["params"])
    if names := request.get("fills"):
        parts = enumerate(_shared_out(made, names))
        items = [values.write_input(part, f"{request['save']}-{at}") for at, part in parts]
        return {"kind": "sequence", "items": items}
    return values.write_input(made, request["save"])


def _call(make: Callable[..., Any], given: dict[str, Any], params: dict[str, Any]) -> Any:
    """With the arguments that it names. `**` takes every parameter."""
    try:
        slots = list(inspect.signature(make).parameters.values())
    except (TypeError, ValueError):
        return make(*given.values(), **params)
    leading = slots[:2] if _leads_with_others(slots, params) else []
    known = {**given, **params}
    positional, named = list(given.values()) if leading else [], {}
    for slot in slots[len(leading) :]:
        if slot.kind is slot.VAR_KEYWORD:
            named.update(params)
        elif slot.name in known and slot.kind is slot.POSITIONAL_ONLY:
            positional.append(known[slot.name])
        elif slot.name in known:
            named[slot.name] = known[slot.name]
        elif slot.default is slot.empty and slot.kind is not slot.VAR_POSITIONAL:
            raise UsageError(f"{location(make)}: it takes '{slot.name}'. {_advice(slot.name)}")
    if slots and slots[0].kind is slots[0].VAR_POSITIONAL:
        positional = list(given.values())
    try:
        return make(*positional, **named)
    except Exception as error:
        guessed = [(slot.name, role) for slot, role in zip(leading, _GIVEN) if slot.name != role]
        if not guessed:
            raise
        name, role = guessed[-1]
        raise UsageError(f"{explain(error)}. '{name}' got the {role}. {_advice(name)}") from None


def _advice(name: str) -> str:
    return f"A maker gets rng, dtype and parameters by name: to set it, add --param {name}=VALUE."


def _leads_with_others(slots: list[inspect.Parameter], params: Mapping[str, Any]) -> bool:
    """Whether its first two arguments are the generator and the type, under other names."""

    def takes(slot: inspect.Parameter, role: str) -> bool:
        if slot.kind not in (slot.POSITIONAL_ONLY, slot.POSITIONAL_OR_KEYWORD):
            return False
        is_free = slot.name not in (*_GIVEN, *params)
        return slot.name == role or (is_free and isinstance(slot.default, (type, np.dtype)))

    # A slot with no default has `Parameter.empty`, which is a type too.
    return len(slots) >= 2 and all(map(takes, slots, _GIVEN))


def _shared_out(made: Any, names: list[str]) -> list[Any]:
    """A value for each name: by name where it has them all, else in order."""
    fields = made if isinstance(made, Mapping) else None
    if own := field_names(made):
        fields = {name: getattr(made, name) for name in own}
    if fields is not None and all(name in fields for name in names):
        return [fields[name] for name in names]
    if isinstance(made, (tuple, list)) and len(made) == len(names):
        return list(made)
    found = type(made).__name__
    if fields is not None:
        found += f" with {', '.join(map(str, list(fields)[:10]))}"
    elif isinstance(made, (tuple, list)):
        found += f" of {len(made)}"
    raise UsageError(
        f"it returned a {found}, but fills {', '.join(names)}. "
        f"Return a tuple of {len(names)}, or a dict with those names."
    )
