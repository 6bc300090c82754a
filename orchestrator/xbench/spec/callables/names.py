"""What to call a callable. A series goes by this name, so it holds no address or cell number."""

import ast
import functools
import textwrap
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from xbench.spec.callables.listing import find_lambda, is_number
from xbench.spec.callables.uses import captured, importable_name, look_up, wrapped_by

MAX_LENGTH = 60


def name_of(target: Any) -> str:
    if name := importable_name(target):
        return name.removeprefix("builtins.")
    own = getattr(target, "__qualname__", getattr(target, "__name__", ""))
    if own and look_up("__main__", own) is target:
        return str(own)
    if isinstance(target, functools.partial):
        given = [*map(_short, target.args)]
        given += [f"{key}={_short(value)}" for key, value in target.keywords.items()]
        return f"{name_of(target.func)}({', '.join(given)})"
    if isinstance(target, MethodType | BuiltinMethodType):
        return f"{name_of(target.__self__)}.{target.__name__}"
    if inner := wrapped_by(target):
        package = type(target).__module__.partition(".")[0]
        return f"{package.removesuffix('lib')}({name_of(inner)})"  # JAX's is from jaxlib
    if isinstance(target, FunctionType):
        if inner := getattr(target, "__wrapped__", None):  # as by jax.grad
            return f"{target.__code__.co_qualname.partition('.')[0]}({name_of(inner)})"
        return _function_name(target)
    return str(own or type(target).__name__)


def _function_name(function: FunctionType) -> str:
    match find_lambda(function.__code__):
        case ast.Assign(targets=[name, *_]):
            text = ast.unparse(name)
        case ast.Lambda() as node:
            text = textwrap.shorten(ast.unparse(node), MAX_LENGTH, placeholder="…")
        case _:
            text = function.__name__.strip("<>")
    numbers = [f"{key}={value}" for key, value in captured(function).items() if is_number(value)]
    return f"{text} ({', '.join(numbers)})" if numbers else text


def _short(value: object) -> str:
    if is_number(value):
        return str(value)
    if value is None or (isinstance(value, str) and len(value) < MAX_LENGTH // 2):
        return repr(value)
    return name_of(value) if callable(value) else "…"
