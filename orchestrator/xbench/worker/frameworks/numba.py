"""numba, which compiles functions of NumPy arrays."""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..channel import Message
from .framework import Function, compile_cache
from .imports import after_import
from .numpy import NumPy

_watchers: set[Function] = set()
_unsaved: list[tuple[Any, Any]] = []  # a function, and the argument types it was compiled for


class Numba(NumPy):
    package = "numba"

    @classmethod
    def expect(cls, settings: Message) -> None:
        if folder := compile_cache():
            os.environ["NUMBA_CACHE_DIR"] = f"{folder}/numba"
            after_import(cls.package, _share_compiled)

    @classmethod
    def keep_compiled(cls) -> None:
        while _unsaved:
            function, types = _unsaved.pop()
            with suppress(Exception):  # such as a function with no file, or a pointer in its code
                compiled = function.overloads[types]
                if _survives_caching(compiled):
                    _cache_of(function).save_overload(types, compiled)

    @classmethod
    def watch_compiler(cls, began: Function, ended: Function) -> None:
        if began not in _watchers:
            event: Any = importlib.import_module("numba.core.event")
            hooks = {"on_start": began, "on_end": ended}
            event.register("numba:compile", type("Listener", (event.Listener,), hooks)())
            _watchers.add(began)

    @classmethod
    def describe_loaded(cls, policies: Message, software: Message) -> None:
        super().describe_loaded(policies, software)
        policies["numba_threads"] = sys.modules["numba"].config.NUMBA_NUM_THREADS


def _share_compiled() -> None:
    """Give every function numba's own cache. Saving waits, or it would add to the first call."""
    dispatcher: Any = importlib.import_module("numba.core.dispatcher").Dispatcher
    create, filled = dispatcher.__init__, Path(os.environ["NUMBA_CACHE_DIR"]).exists()

    def create_sharing(self: Any, *arguments: Any, **keywords: Any) -> None:
        create(self, *arguments, **keywords)
        self._cache = _DeferredCache(self, filled)

    dispatcher.__init__ = create_sharing


class _DeferredCache:
    cache_path = None

    def __init__(self, function: Any, filled: bool) -> None:
        self.function, self.filled = function, filled

    def load_overload(self, types: Any, context: Any) -> Any:
        with suppress(Exception):
            return _cache_of(self.function).load_overload(types, context) if self.filled else None

    def save_overload(self, types: Any, compiled: Any) -> None:
        _unsaved.append((self.function, types))

    def flush(self) -> None:
        """A function that is compiled anew must not get its old code."""
        self.filled = False


def _cache_of(function: Any) -> Any:
    return importlib.import_module("numba.core.caching").FunctionCache(function.py_func)


def _survives_caching(compiled: Any) -> bool:
    """Loading a recursive function can crash, and so can one that only calls a parallel one."""
    code = compiled.library.get_llvm_str()
    starts_threads = "numba_parallel_for" not in code or bool(compiled.reload_init)
    return ".numba.unresolved" not in code and starts_threads


FRAMEWORK = Numba
