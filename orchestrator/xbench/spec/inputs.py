"""An input as written → an `Input` at given parameters."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from xbench.errors import XbenchError, suggest
from xbench.model.cases import Input, Scalar
from xbench.model.languages import SUFFIXES
from xbench.spec import expressions
from xbench.spec.arrays import inspect_array
from xbench.spec.locations import existing_file, python_function
from xbench.spec.problems import about
from xbench.spec.values import MAX_INTEGER, shown, word

MAX_DIMENSIONS = 16

Generated = Literal["uniform", "normal", "integers", "range", "onehot", "zeros"]
# Each generator's keywords with their defaults. They fill Input.low and Input.high, in order.
GENERATORS: dict[Generated, dict[str, float]] = {
    "uniform": {"low": 0.0, "high": 1.0},
    "normal": {"mean": 0.0, "sd": 1.0},
    "integers": {"low": 0, "high": 9},
    "range": {},
    "onehot": {},
    "zeros": {},
}
_OTHER_NAMES = {"rand": "uniform", "random": "uniform", "randn": "normal", "arange": "range"}
_ARRAY_FILE = re.compile(r"(.+\.np[yz])(?::(.+))?", re.IGNORECASE)


@dataclass(frozen=True)
class InputRecipe:
    """An input before parameters are known: `text` in the input language, or a plain `value`."""

    name: str
    folder: Path
    where: str  # the file and key, or the option, for messages
    text: str | None = None
    value: Scalar | None = None
    dtype: str | None = None
    order: Literal["native", "C", "F"] = "native"

    def at(self, params: Mapping[str, Scalar]) -> Input:
        with about(self.where):
            return replace(self._read(params), dtype=self.dtype, order=self.order)

    def uses(self, param: str) -> bool:
        if self.text is None or self.array_file():
            return False
        with about(self.where):
            return self._is_function() or param in expressions.names_in(
                expressions.parse(self.text)
            )

    def array_file(self) -> re.Match[str] | None:
        return None if self._is_quoted() else _ARRAY_FILE.fullmatch((self.text or "").strip())

    def _is_quoted(self) -> bool:
        return (self.text or "").lstrip().startswith(("'", '"'))

    def _is_function(self) -> bool:
        return not self._is_quoted() and any(f"{end}:" in f"{self.text}:" for end in SUFFIXES)

    def _read(self, params: Mapping[str, Scalar]) -> Input:
        if self.text is None:
            return Input(self.name, "literal", value=self.value)
        if match := self.array_file():
            path = existing_file(match[1], self.folder)
            saved = inspect_array(path, match[2])
            return Input(self.name, "file", _within_limits(saved.shape), path=path, key=saved.key)
        if self._is_function():
            maker = python_function(self.text.strip(), self.folder)
            return Input(self.name, "function", maker=maker)
        return _from_expression(self.name, expressions.parse(self.text), params)


def _from_expression(name: str, node: ast.expr, params: Mapping[str, Scalar]) -> Input:
    match node:
        case ast.Call(func=ast.Name(id=called)) if called not in expressions.FUNCTIONS:
            if called in _OTHER_NAMES:
                raise XbenchError(
                    f"'{called}' is not known. Did you mean '{_OTHER_NAMES[called]}'?"
                )
            return _generated(name, word(called, GENERATORS), node, params)
        case ast.Tuple():
            raise XbenchError(
                f"an input has one value. To sweep it, use --input {name}={name} "
                f"--param {name}=FIRST,SECOND."
            )
        case ast.Attribute():
            raise XbenchError(
                f"{shown(ast.unparse(node))} is not a kind of file that xbench reads. Use .npy or "
                ".npz, or load it in a Python function (make.py:name)."
            )
    return Input(name, "literal", value=expressions.evaluate(node, params))


def _generated(name: str, kind: Generated, call: ast.Call, params: Mapping[str, Scalar]) -> Input:
    dimensions = call.args
    if len(dimensions) == 1 and isinstance(dimensions[0], ast.Tuple):
        dimensions = dimensions[0].elts
    shape = _within_limits(tuple(_dimension(node, params) for node in dimensions))
    if kind == "onehot" and not (shape and shape[-1]):
        raise XbenchError("onehot needs a last dimension of 1 or more, as in onehot(rows, cols).")
    settings = dict(GENERATORS[kind])
    for keyword in call.keywords:
        if keyword.arg not in settings:
            raise XbenchError(
                f"{kind} has no setting '{keyword.arg}'. {suggest(keyword.arg or '', settings)}"
            )
        settings[keyword.arg] = expressions.evaluate_number(keyword.value, params)
    if not settings:
        return Input(name, kind, shape)
    low, high = settings.values()
    _check_settings(kind, low, high)
    convert = int if kind == "integers" else float
    return Input(name, kind, shape, low=convert(low), high=convert(high))


def _check_settings(kind: Generated, low: float, high: float) -> None:
    if kind == "normal" and high < 0:
        raise XbenchError(f"sd is {high}, and must be 0 or more.")
    if kind != "normal" and low > high:
        raise XbenchError(f"low ({low}) is above high ({high}). Give both, the smaller as low.")
    if kind == "integers" and any(end != int(end) or abs(end) > MAX_INTEGER for end in (low, high)):
        raise XbenchError(f"low ({low}) and high ({high}) must be whole numbers below 2**63.")


def _dimension(node: ast.expr, params: Mapping[str, Scalar]) -> int:
    size = expressions.evaluate_number(node, params)
    if size != int(size) or not 0 <= size <= MAX_INTEGER:
        raise XbenchError(
            f"the dimension {shown(ast.unparse(node))} is {size}. It must be a whole number from 0 "
            "to below 2**63; bounds are given by name, as in uniform(n, low=0.5, high=2)."
        )
    return int(size)


def _within_limits(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) > MAX_DIMENSIONS:
        raise XbenchError(f"it has {len(shape)} dimensions, and the limit is {MAX_DIMENSIONS}.")
    return shape
