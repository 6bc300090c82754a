"""What the process has spent so far on CPU, collection and compilation."""

from __future__ import annotations

import gc
import itertools
import resource
import sys
import time
from collections.abc import Callable
from functools import cache

from . import frameworks

_readings = itertools.count()


@cache
def counts_sleeps() -> bool:
    """Linux counts every wait. macOS counts only some, and a sandbox may count none."""

    def counted() -> bool:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
        time.sleep(2e-4)
        return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw > before

    return sys.platform == "linux" and any(counted() for _ in range(5))


def sleeps(usage: resource.struct_rusage) -> int:
    """Where they are not counted, none can be ruled out, so each reading adds one."""
    return usage.ru_nvcsw if counts_sleeps() else next(_readings)


class Counters:
    def __init__(self, announce: Callable[[bool], None]) -> None:
        self.gc_ns = self.collections = self.full_collections = self.compile_ns = 0
        self._announce = announce
        self._gc_start = self._compile_start = self._compile_depth = 0
        gc.callbacks.append(self._on_collection)
        counts_sleeps()  # it sleeps to find out, which must not fall in a slice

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
        """Listen to each compiler that the user's code has loaded so far."""
        for framework in frameworks.loaded():
            framework.watch_compiler(self._compile_began, self._compile_ended)

    def read(self) -> dict[str, int]:
        own = resource.getrusage(resource.RUSAGE_SELF)
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "collections": self.collections,
            "full_collections": self.full_collections,
            "all_gc_ns": self.gc_ns,
            "compile_ns": self.compile_ns,
            "page_faults": own.ru_minflt + own.ru_majflt,
            "sleeps": sleeps(own),
            "cpu_ns": time.process_time_ns() + int(1e9 * (children.ru_utime + children.ru_stime)),
            "thread_cpu_ns": time.thread_time_ns(),
            "elapsed_ns": time.perf_counter_ns(),
        }
