"""The most memory that the process has held, without xbench's own copies of the inputs."""

from __future__ import annotations

import ctypes
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

WORTH_FORGETTING_BYTES = 2 << 20


class PeakMemory:
    def __init__(self) -> None:
        self._earlier = 0

    def read(self, held_bytes: int) -> int:
        """`held_bytes` is what xbench keeps, to restore inputs from."""
        return max(self._earlier, _high_water_mark() - held_bytes)

    @contextmanager
    def uncounted(self, copied_bytes: int, held_bytes: int = 0) -> Iterator[None]:
        """Around work that makes passing copies. Only Linux can lower the mark again."""
        self._earlier = self.read(held_bytes)
        yield
        if copied_bytes >= WORTH_FORGETTING_BYTES:
            with suppress(AttributeError, OSError):
                ctypes.CDLL(None).malloc_trim(0)
                Path("/proc/self/clear_refs").write_text("5")


def _high_water_mark() -> int:
    """Linux's rusage would count the parent's too."""
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
