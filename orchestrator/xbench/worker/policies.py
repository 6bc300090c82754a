"""Sets the policies that the environment cannot, and reads back those in force."""

from __future__ import annotations

import ctypes
import gc
import importlib.util
import os
import platform
import sys
from pathlib import Path

from . import frameworks
from .channel import Message
from .counters import counts_sleeps
from .frameworks.framework import Framework

_libc = ctypes.CDLL(None)
_SET_THP_DISABLE, _GET_THP_DISABLE = 41, 42
# Where the C library keeps the flags that flush subnormal numbers to zero: byte offset, bits.
_FLUSH_FLAGS = {("linux", "x86_64"): (28, 0x8040), ("linux", "aarch64"): (0, 1 << 24)}


class _MallocInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_int * 10),)


def apply(settings: Message, gradients: bool) -> None:
    if settings["gc"] != "on":
        gc.disable()
    for framework in frameworks.loaded():
        framework.set_gradient_mode(gradients)


def refuse_huge_pages() -> None:
    """NumPy asks Linux for them and Julia does not, so neither gets any."""
    if sys.platform == "linux":
        _libc.prctl(_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _huge_pages() -> Message:
    """Whether the process may have them, and how much of its memory is in them."""
    try:
        summary = Path("/proc/self/smaps_rollup").read_text()
    except OSError:
        return {}
    refused = _libc.prctl(_GET_THP_DISABLE, *map(ctypes.c_ulong, (0, 0, 0, 0))) == 1
    kilobytes = summary.partition("AnonHugePages:")[2].split()[:1] or ["0"]
    return {
        "huge_pages": "off" if refused else "system",
        "huge_page_bytes": int(kilobytes[0]) << 10,
    }


def collect(full: bool) -> None:
    gc.collect(2 if full else 1)


def allocator_is_fixed() -> bool:
    """Whether a large block comes from the heap, where by default glibc would map it afresh."""
    if not hasattr(_libc, "mallinfo"):
        return False
    _libc.mallinfo.restype = _MallocInfo
    _libc.malloc.restype = ctypes.c_void_p
    mapped_blocks = _libc.mallinfo().counts[3]
    block = _libc.malloc(ctypes.c_size_t(64 << 20))
    fixed = _libc.mallinfo().counts[3] == mapped_blocks
    _libc.free(ctypes.c_void_p(block))
    return bool(fixed)


def flushes_subnormals() -> bool:
    return sys.float_info.min / 2 == 0


def flush_subnormals(on: bool) -> bool:
    """Returns whether this platform allows it."""
    flags = _FLUSH_FLAGS.get((sys.platform, platform.machine()))
    if flags is None:
        return False
    libm, state = ctypes.CDLL("libm.so.6"), ctypes.create_string_buffer(64)
    libm.fegetenv(state)
    word = ctypes.c_uint32.from_buffer(state, flags[0])
    word.value = word.value | flags[1] if on else word.value & ~flags[1]
    libm.fesetenv(state)
    return True


def _thread_pools(threadpoolctl_file: str) -> list[Message]:
    # By its path, since the user's interpreter may not have it; it is one file of pure Python.
    if "threadpoolctl" not in sys.modules:
        spec = importlib.util.spec_from_file_location("threadpoolctl", threadpoolctl_file)
        assert spec is not None and spec.loader is not None
        sys.modules["threadpoolctl"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["threadpoolctl"])
    return list(sys.modules["threadpoolctl"].threadpool_info())


def _numpy_uses_accelerate() -> bool:
    """threadpoolctl does not know Apple's BLAS, which NumPy's builds for macOS 14 and later use."""
    built = getattr(sys.modules.get("numpy.__config__"), "CONFIG", {}).get("Build Dependencies", {})
    return "accelerate" in built.get("blas", {}).get("name", "").lower()


def describe(settings: Message, declared: Framework) -> Message:
    pools = _thread_pools(settings["threadpoolctl"]) if "threadpoolctl" in settings else []
    policies: Message = {
        "gc_enabled": gc.isenabled(),
        "allocator": "fixed" if allocator_is_fixed() else "system",
        "math": "flush-to-zero" if flushes_subnormals() else "ieee",
        **_huge_pages(),
    }
    if not counts_sleeps():
        policies["sleeps"] = "uncounted"
    for pool in pools:
        key = f"{pool['user_api']}_threads"
        policies[key] = max(policies.get(key, 0), pool["num_threads"])
    if hasattr(os, "sched_getaffinity"):
        policies["cores"] = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    software = {"python": platform.python_version()}
    for framework in frameworks.loaded():
        framework.describe_loaded(policies, software)
    for name in ("scipy", "greenlet", "juliacall"):
        if name in sys.modules:
            software[name] = str(getattr(sys.modules[name], "__version__", "unknown"))
    blas = [pool for pool in pools if pool["user_api"] == "blas"]
    if _numpy_uses_accelerate():
        software["blas"] = "accelerate"
    elif blas:
        software["blas"] = f"{blas[0]['internal_api']} {blas[0]['version']}"
    declared.describe_declared(policies, software)
    return {"host": "cpython", "timer": "loop", "policies": policies, "software": software}
