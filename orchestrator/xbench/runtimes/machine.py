"""This computer: what it is, what it has free, and the right to measure on it."""

import contextlib
import hashlib
import os
import platform
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from xbench.errors import XbenchError
from xbench.files import require_regular
from xbench.messages import Say
from xbench.model.results import Machine
from xbench.runtimes.gpu import installed_gpus
from xbench.runtimes.processor import best_first, cpu_name, kind_of, parse_cores

# Not under TMPDIR or the cache, which differ between users and between a cluster's jobs.
DEFAULT_LOCK = "/tmp/xbench-measuring.lock"


@cache
def this_machine() -> Machine:
    cores, arch, name = os.cpu_count() or 1, platform.machine(), platform.node()
    cpu, memory, gpus = cpu_name() or arch, psutil.virtual_memory().total, installed_gpus()
    kind = _digest(cpu, cores, round(memory / 2**30), platform.system(), arch, gpus)
    system = f"{platform.system()} {platform.release()}"
    return Machine(_digest(kind, name), kind, name, cpu, cores, memory, system, arch, gpus)


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def usable_cores() -> list[int]:
    affinity = getattr(os, "sched_getaffinity", None)
    return sorted(affinity(0)) if affinity else list(range(os.cpu_count() or 1))


def measuring_cores(threads: int) -> list[int]:
    """The cores that every worker is held to; none where the platform cannot pin."""
    if not hasattr(os, "sched_setaffinity"):
        return []
    return sorted(best_first(usable_cores())[:threads])


def core_kind_policy(cores: object) -> dict[str, str]:
    """What to store beside the list of cores that a worker was held to."""
    kind = kind_of(parse_cores(str(cores or "")))
    return {"core_kind": kind} if kind else {}


def memory_limit_bytes() -> int:
    """What workers may take together: XBENCH_MEMORY_LIMIT_MB, else most of what is free."""
    if chosen := os.environ.get("XBENCH_MEMORY_LIMIT_MB"):
        if not chosen.isdecimal():
            raise XbenchError(f"XBENCH_MEMORY_LIMIT_MB is '{chosen}'. Set it to a whole number.")
        return int(chosen) << 20
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # a container's own limit
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(0.9 * free)


@contextlib.contextmanager
def measuring_alone(say: Say) -> Iterator[None]:
    """One machine measures one thing at a time. The system frees the lock if its holder dies."""
    path = os.environ.get("XBENCH_LOCK") or DEFAULT_LOCK
    require_regular(Path(path), "Set XBENCH_LOCK to the name of a file.")
    lock = FileLock(path, mode=0o666)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say("Waiting for another xbench to finish measuring on this machine.")
        lock.acquire(poll_interval=0.2)
    except OSError as error:
        raise XbenchError(f"Cannot use {path}: {error.strerror}. Set XBENCH_LOCK.") from None
    try:
        yield
    finally:
        lock.release()
