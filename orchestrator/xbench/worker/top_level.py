"""Times the work that code does as it loads, apart from importing and compiling."""

from __future__ import annotations

import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

LONG_S = 0.5
TICK_S = 0.02

_NOT_WORK = re.compile(
    r"^<frozen importlib|/numba/core/|/jax/_src/(compiler|interpreters)|/torch/_(dynamo|inductor)/"
    r"|/Cython/|/cffi/|/cpp_extension\.py"
)


@contextmanager
def watching(file: str, notes: list[str]) -> Iterator[None]:
    """Add a note if the top level of `file` works for long inside this block."""
    loader, done, spent = threading.get_ident(), threading.Event(), [0.0]

    def sample() -> None:
        last = time.perf_counter()
        while not done.wait(TICK_S):
            now = time.perf_counter()
            spent[0] += (now - last) * _is_working(sys._current_frames().get(loader), file)
            last = now

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()
    if spent[0] > LONG_S:
        notes.append(
            f"loading it runs {spent[0]:.1f} s of work at its top level, untimed, in every "
            'replicate. To skip that, put it under `if __name__ == "__main__":`.'
        )


def _is_working(frame: FrameType | None, file: str) -> bool:
    while frame and not _NOT_WORK.search(frame.f_code.co_filename):
        if frame.f_code.co_filename == file and frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False
