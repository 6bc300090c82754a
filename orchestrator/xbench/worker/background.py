"""Work that goes on after a call has returned: on a thread, in a future or in a subprocess."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .job import Job
from .recognition import Binding, is_consumed
from .snapshot import Snapshot

SPIN_NS = 2_000_000  # of CPU time, that an idle thread of BLAS, OpenMP or a collector may use
SLIGHT_NS = 200_000  # what a pool spends on tidying up
SLIGHT_SHARE = 0.1  # of the call's own time
POLL_S, SETTLE_S, PATIENCE_S, LONGEST_S = 0.0005, 0.03, 0.25, 10.0
MOST_PARTS = 100
STILL_WORKING, STILL_CHANGING = "while its work goes on", "before its output is filled"

# By module and class: the method that waits, and gives the value if there is one.
_HANDLES = {
    ("concurrent.futures", "Future"): "result",
    ("multiprocessing.pool", "ApplyResult"): "get",
    ("multiprocessing.process", "BaseProcess"): "join",
    ("subprocess", "Popen"): "communicate",
    ("threading", "Thread"): "join",
}


class Watch:
    """Made just before a call, to see what the call leaves running."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.blind = job.framework.synchronize is not None
        self.busy_before = not self.blind and not _Activity().wait(SETTLE_S)
        self.known = _helpers()
        self.seen: str | None = None  # how it returned early, in words
        self.certain = False

    def finish(self, result: Any, call_ns: int = 0) -> Any:
        """Wait for the work, and return the result with each future's value in its place."""
        if self.blind:
            return result
        activity, helpers = _Activity(), _helpers()
        before = self._contents(result) if helpers else None
        handles: list[str] = []
        result = _resolved(result, handles)
        if handles:
            self.seen, self.certain = f"an unawaited {handles[0]}", True
        if not self.busy_before:
            activity.wait(LONGEST_S)
            if activity.worked(call_ns):
                self.seen = self.seen or STILL_WORKING
        if helpers and not self.seen:
            self.outwait_sleepers()
            if self._contents(result) != before:
                self.seen = STILL_CHANGING
        return result

    def outwait_sleepers(self) -> None:
        time.sleep(SETTLE_S)
        deadline = time.monotonic() + PATIENCE_S
        while _helpers() - self.known and time.monotonic() < deadline:
            time.sleep(POLL_S)
        _Activity().wait(0 if self.busy_before else LONGEST_S)

    def _contents(self, result: Any) -> object:
        size = len(result) if isinstance(result, (list, dict)) else 0
        consumed = is_consumed(self.job.arguments)
        return size, Snapshot((result, () if consumed else self.job.arguments)).array_sums


def confirm(binding: Binding, first: Watch) -> str | None:
    """How the function returns early, if it does so again: a pool may only have been starting.

    From then on each call waits, or unfinished work would pile up while it is timed.
    """
    job = binding.job
    if isinstance(job.function, _Finishing):
        return job.function.watch.seen
    if not first.seen or not (first.certain or any(_seen_again(binding) for _ in range(3))):
        return None
    job.function = _Finishing(job.function, first)
    return first.seen


def _seen_again(binding: Binding) -> bool:
    job = binding.job
    arguments, watch = job.next_arguments(), Watch(job)
    start = time.perf_counter_ns()
    result = job.function(*arguments)
    binding.after_call(watch.finish(result, time.perf_counter_ns() - start))
    return watch.seen is not None


class _Finishing:
    def __init__(self, function: Callable[..., Any], watch: Watch) -> None:
        self.__wrapped__, self.watch = function, watch

    def __call__(self, *arguments: Any) -> Any:
        result = _resolved(self.__wrapped__(*arguments), [])
        if self.watch.seen == STILL_CHANGING:
            self.watch.outwait_sleepers()
        elif not self.watch.busy_before:
            _Activity().wait(LONGEST_S)
        return result


def _resolved(value: Any, handles: list[str]) -> Any:
    if type(value) in (tuple, list, dict):
        count, is_dict = len(handles), isinstance(value, dict)
        parts = value.values() if is_dict else value
        if len(value) > MOST_PARTS and not _waiter(next(iter(parts))):
            return value
        done = [_resolved(part, handles) for part in list(parts)]
        return (
            value if len(handles) == count else type(value)(zip(value, done) if is_dict else done)
        )
    if wait := _waiter(value):
        handles.append(type(value).__name__)
        return wait()
    return value


def _waiter(value: Any) -> Any:
    for (module, name), method in _HANDLES.items():
        if module in sys.modules and isinstance(value, getattr(sys.modules[module], name)):
            return getattr(value, method)
    return None


class _Activity:
    """CPU time that other threads and child processes use from now on."""

    def __init__(self) -> None:
        self.start_ns = time.process_time_ns() - time.thread_time_ns()
        self.children_start = _children_cpu_ns()
        self.children = dict(self.children_start)
        self.spinners: set[int] = set()

    def spent_ns(self) -> int:
        self.children.update(_children_cpu_ns())
        own = time.process_time_ns() - time.thread_time_ns() - self.start_ns
        return own + sum(self.children.values()) - sum(self.children_start.values())

    def worked(self, call_ns: int) -> bool:
        allowed = max(SLIGHT_NS, SLIGHT_SHARE * call_ns) + SPIN_NS * len(self.spinners)
        return self.spent_ns() > allowed

    def wait(self, limit_s: float) -> bool:
        """Whether all went quiet in time. On a busy machine a thread may be ready and not run."""
        deadline, spent = time.monotonic() + limit_s, self.spent_ns()
        own = {thread.native_id for thread in threading.enumerate()}
        self.spinners |= set(_threads(os.getpid())) - own
        if len(own) == 1 and not self.spinners and not self.children:
            return True
        while True:
            time.sleep(POLL_S)
            running, earlier, spent = _anything_runs(), spent, self.spent_ns()
            if not running and spent - earlier < SLIGHT_NS / 10:
                return True
            if time.monotonic() > deadline:
                return False


def _helpers() -> set[int | None]:
    """The other Python threads, and the live child processes."""
    threads = {thread.native_id for thread in threading.enumerate()} - {threading.get_native_id()}
    return threads | {pid for pid in _children(os.getpid()) if _state(pid, pid) not in "Z"}


def _anything_runs() -> bool:
    me = threading.get_native_id()
    family = (os.getpid(), *_children(os.getpid()))
    return any(_state(pid, t) in ("R", "D") for pid in family for t in _threads(pid) if t != me)


def _threads(pid: int) -> list[int]:
    try:
        return [int(entry.name) for entry in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return []


def _read(pid: int, thread: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/task/{thread}/{name}").read_bytes()
    except OSError:
        return b""


def _state(pid: int, thread: int) -> str:
    return _read(pid, thread, "stat").rpartition(b") ")[2][:1].decode()


def _children(pid: int) -> list[int]:
    own = [int(child) for t in _threads(pid) for child in _read(pid, t, "children").split()]
    return own + [later for child in own for later in _children(child)]


def _children_cpu_ns() -> dict[int, int]:
    spent = {}
    for pid in _children(os.getpid()):
        with suppress(OSError):
            spent[pid] = time.clock_gettime_ns(~pid << 3 | 2)  # Linux's CPU clock of a process
    return spent
