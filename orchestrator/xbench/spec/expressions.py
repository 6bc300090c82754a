"""Arithmetic on parameters. Expressions are parsed and walked; nothing in them is run as code."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from xbench.errors import XbenchError, suggest
from xbench.model.cases import Scalar
from xbench.spec.values import MAX_INTEGER, THOUSANDS, Number, shown

MAX_LENGTH = 500

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "floor": math.floor,
    "ceil": math.ceil,
}
_BOOLEANS = {"true": True, "false": False}


def _power(base: Number, exponent: Number) -> Number:
    # Python would work on 9**9**9 for minutes; in floats it overflows at once.
    rough = math.pow(base, exponent)
    exact: Number = base**exponent if abs(rough) < 2.0**64 or isinstance(base, float) else math.inf
    return exact


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise XbenchError(
            f"the expression has {len(text):,} characters, and the limit is {MAX_LENGTH}. "
            "Make the input with a Python function instead."
        )
    quoted = "'" in text or '"' in text
    if not quoted and re.search(r"\d,0\d\d\b", text):
        raise XbenchError(f"commas separate the dimensions in {shown(text)}. {THOUSANDS}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(
                (text if quoted else text.replace("^", "**")).strip(), mode="eval"
            ).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise XbenchError(
            f"{shown(text)} cannot be read. Write something like uniform(n, 2*n), 3.0, "
            "'text' or data.npy."
        ) from None


def names_in(node: ast.expr) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def evaluate(node: ast.expr, params: Mapping[str, Scalar]) -> Scalar:
    try:
        return _walk(node, params)
    except RecursionError:
        raise XbenchError("the expression is nested too deeply. Simplify it.") from None


def evaluate_number(node: ast.expr, params: Mapping[str, Scalar]) -> Number:
    value = evaluate(node, params)
    if isinstance(value, str):
        raise XbenchError(
            f"{_text(node)} is the text {shown(value)}. Give a number, without quotes."
        )
    return value


def _walk(node: ast.expr, params: Mapping[str, Scalar]) -> Scalar:
    match node:
        case ast.Constant(value=str() as text):
            return text
        case ast.Constant(value=int() | float() as value):
            return _bounded(value, node)
        case ast.Name(id=name):
            return _look_up(name, params)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [operand], node, params)
        case ast.BinOp(op=op, left=left, right=right) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [left, right], node, params)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
            return _apply(FUNCTIONS[name], args, node, params)
    raise XbenchError(
        f"{_text(node)} is not arithmetic on parameters. Use + - * / // % ** and "
        f"{', '.join(FUNCTIONS)}, or make the input with a Python function (make.py:name)."
    )


def _look_up(name: str, params: Mapping[str, Scalar]) -> Scalar:
    if name in params:
        return params[name]
    if name in _BOOLEANS:
        return _BOOLEANS[name]
    near = f"{suggest(name, params)} " if params else ""
    raise XbenchError(
        f"there is no parameter '{name}'. {near}Set one with --param {name}=… or under [params]; "
        f"for text, write \"'{name}'\"."
    )


def _apply(
    function: Callable[..., Any], args: list[ast.expr], node: ast.expr, params: Mapping[str, Scalar]
) -> Number:
    values = [evaluate_number(arg, params) for arg in args]
    try:
        return _bounded(function(*values), node)
    except OverflowError:
        return _bounded(math.inf, node)
    except (ZeroDivisionError, ValueError, TypeError):
        given = " and ".join(map(str, values)) or "nothing"
        raise XbenchError(f"{_text(node)} has no value, given {given}.") from None


def _bounded(value: Number, node: ast.expr) -> Number:
    if abs(value) > MAX_INTEGER if isinstance(value, int) else not math.isfinite(value):
        raise XbenchError(f"{_text(node)} is too large. Whole numbers must stay below 2**63.")
    return value


def _text(node: ast.expr) -> str:
    return shown(ast.unparse(node))
