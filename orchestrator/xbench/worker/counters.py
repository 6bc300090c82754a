"""What the process has spent so far on CPU, collection and compilation."""

from __future__ import annotations

import gc
import importlib
import resource
import sys
import time
from collections.abc import Callable
from typing import Any


class Counters:
    def __init__(self, announce: Callable[[bool], None]) -> None:
        self.gc_ns = self.collections = self.full_collections = self.compile_ns = 0
        self._announce = announce
        self._gc_start = self._compile_start = self._compile_depth = 0
        self.compilers: set[str] = set()
        gc.callbacks.append(self._on_collection)

    def _on_collection(self, phase: str, info: dict[str, int]) -> None:
        if phase == "start":
            self._gc_start = time.perf_counter_ns()
            return
        self.gc_ns += time.perf_counter_ns() - self._gc_start
        self.collections += 1
        self.full_collections += info["generation"] == 2

    def _compile_began(self, *_: object) -> None:
        self._compile_depth += 1
        if self._compile_depth == 1:
            self._announce(True)
            self._compile_start = time.perf_counter_ns()

    def _compile_ended(self, *_: object) -> None:
        self._compile_depth -= 1
        if self._compile_depth == 0:
            self.compile_ns += time.perf_counter_ns() - self._compile_start
            self._announce(False)

    def watch_compilers(self) -> None:
        """Listen to numba and torch.compile, once the user's code has loaded them."""
        if "numba" in sys.modules and "numba" not in self.compilers:
            event: Any = importlib.import_module("numba.core.event")
            hooks = {"on_start": self._compile_began, "on_end": self._compile_ended}
            event.register("numba:compile", type("Listener", (event.Listener,), hooks)())
            self.compilers.add("numba")
        if "torch._dynamo" in sys.modules:
            handler = sys.modules["torch._dynamo"].callback_handler
            if self._compile_began not in handler.start_callbacks:  # torch.compiler.reset clears it
                handler.register_start_callback(self._compile_began)
                handler.register_end_callback(self._compile_ended)
            self.compilers.add("torch")

    def read(self) -> dict[str, int]:
        own = resource.getrusage(resource.RUSAGE_SELF)
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "collections": self.collections,
            "full_collections": self.full_collections,
            "all_gc_ns": self.gc_ns,
            "compile_ns": self.compile_ns,
            "page_faults": own.ru_minflt + own.ru_majflt,
            "sleeps": own.ru_nvcsw,
            "cpu_ns": time.process_time_ns() + int(1e9 * (children.ru_utime + children.ru_stime)),
            "thread_cpu_ns": time.thread_time_ns(),
            "elapsed_ns": time.perf_counter_ns(),
        }
