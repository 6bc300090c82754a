"""Starts the agent for one batch, passes on what it says, and stops it when asked."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from xbench.cluster.messages import End, Event
from xbench.paths import PACKAGE, cache_dir
from xbench.runtimes.crashes import ending, last_words

LOOK_EVERY_S = 0.5
TIME_TO_TIDY_S = 5
_DASKS_HASH_SEED = "6640"
# The same xbench as the worker's, however that came to be on its path.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import xbench; del sys.path[0]; "
    "from xbench.cluster.agent import main; main()"
)


def supervise(
    job: bytes, folder: Path, emit: Callable[[Event], None], wanted: Callable[[], bool]
) -> End:
    with tempfile.TemporaryFile() as errors:
        agent = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(folder), str(PACKAGE.parent)],
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Ctrl-C in the worker's terminal is for the worker
        )
        assert agent.stdin is not None and agent.stdout is not None
        ends: list[End] = []
        reader = threading.Thread(target=_read, args=(agent.stdout, emit, ends), daemon=True)
        reader.start()
        with suppress(BrokenPipeError), agent.stdin:
            pickle.dump(job, agent.stdin)
            agent.stdin.flush()
            while reader.is_alive() and wanted():
                reader.join(LOOK_EVERY_S)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(TIME_TO_TIDY_S)
        agent.kill()
        agent.wait()
        if ends:
            return ends[0]
        if agent.returncode == 0:
            return End("lost", "it was told to stop")
        errors.seek(0)
        return End("lost", f"{ending(agent.returncode)}{last_words(errors.read()[-16_384:])}")


def _read(channel: IO[bytes], emit: Callable[[Event], None], ends: list[End]) -> None:
    with channel, suppress(EOFError, pickle.UnpicklingError):
        while not isinstance(event := pickle.load(channel), End):
            emit(event)
        ends.append(event)


def _environment() -> dict[str, str]:
    environment = {**os.environ, "XBENCH_CACHE": str(cache_dir())}  # the agent changes folder
    # Dask's nanny fixes the seed, which would give every replicate the same hash tables.
    if environment.get("PYTHONHASHSEED") == _DASKS_HASH_SEED:
        del environment["PYTHONHASHSEED"]
    return environment
