"""What runs in a Dask worker: one run's folder of files, and the task that measures a batch."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, cast

from distributed import Worker, get_worker

from xbench.cluster.agent import REFUSED, Event
from xbench.cluster.relocation import Relocation
from xbench.paths import PACKAGE, cache_dir
from xbench.runtimes.crashes import ending, last_words
from xbench.runtimes.scratch import no_room, scratch_folder

TOPIC = "xbench"  # one for all runs, since the scheduler never forgets a topic's last events
LOOK_EVERY_S = 0.5
TIME_TO_TIDY_S = 5
_DASKS_HASH_SEED = "6640"
# The same xbench as the worker's, however that came to be on its path.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import xbench; del sys.path[0]; "
    "from xbench.cluster.agent import main; main()"
)

# Whether the machine is unfit to measure, and why the batch stopped if it did so early.
Ending = tuple[bool, str]


class Workspace:
    """A task's result, so Dask drops it, and with it the files, however the caller goes."""

    def __init__(self) -> None:
        self._stack = ExitStack()  # it cannot be pickled, so Dask never spills it
        self._folder = self._stack.enter_context(scratch_folder()).resolve() / "files"
        self._received: set[Path] = set()
        weakref.finalize(self, self._stack.close)

    def measure(self, key: str, job: bytes) -> Ending:
        """The task for one batch. Chunks come by key: arguments would all be in memory."""
        cases, files, chunks, callers_root, callers_folder = pickle.loads(job)
        worker, relocation = get_worker(), Relocation(self._folder, callers_root)
        here = relocation.copy_of(callers_folder)  # relative paths then keep their meaning
        try:
            here.mkdir(parents=True, exist_ok=True)
            held = (cast(bytes, worker.data[chunk]) for chunk in chunks)
            for path, data in chain.from_iterable(map(pickle.loads, held)):
                (copy := relocation.copy_of(path)).parent.mkdir(parents=True, exist_ok=True)
                with copy.open("ab") as file:
                    file.write(data)
                self._received.add(path)
        except OSError as error:
            return True, str(no_room(self._folder, error))
        if not files <= self._received:  # Dask has made the workspace again, after a restart
            raise KeyError(key)

        def emit(event: Event) -> None:
            worker.log_event(TOPIC, (key, event))

        def wanted() -> bool:
            # Dask only marks a running task whose client has gone as cancelled.
            state = getattr(worker.state.tasks.get(key), "state", "cancelled")
            return state != "cancelled" and worker.status.name not in ("closing", "closed")

        emit("")  # the chunks can go
        with _quietened(worker):
            return run_agent(pickle.dumps((cases, relocation)), here, emit, wanted)


def run_agent(
    job: bytes, here: Path, emit: Callable[[Event], None], wanted: Callable[[], bool]
) -> Ending:
    """Start the agent, pass on its events, and stop it when it is no longer wanted."""
    environment = {**os.environ, "XBENCH_CACHE": str(cache_dir())}  # it is in another folder
    # Dask's nanny fixes the seed, which would give every replicate the same hash tables.
    if environment.get("PYTHONHASHSEED") == _DASKS_HASH_SEED:
        del environment["PYTHONHASHSEED"]
    with tempfile.TemporaryFile() as errors:
        agent = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(here), str(PACKAGE.parent)],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Ctrl-C in the worker's terminal is for the worker
        )
        assert agent.stdin is not None
        reader = threading.Thread(target=_relay, args=(agent.stdout, emit), daemon=True)
        reader.start()
        with suppress(BrokenPipeError), agent.stdin:
            agent.stdin.write(job)
            agent.stdin.flush()
            while reader.is_alive() and wanted():
                reader.join(LOOK_EVERY_S)
            if not reader.is_alive():  # a signal now would hide its exit status
                with suppress(subprocess.TimeoutExpired):
                    agent.wait(TIME_TO_TIDY_S)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(TIME_TO_TIDY_S)
        agent.kill()
        if (status := agent.wait()) == REFUSED:
            return True, "It cannot measure, for the reason above."
        errors.seek(0)
        crash = status and f"{ending(status)}{last_words(errors.read()[-16_384:])}"
        return False, crash or "it was told to stop"


def _relay(channel: IO[bytes], emit: Callable[[Event], None]) -> None:
    with channel, suppress(EOFError, pickle.UnpicklingError):
        while True:
            emit(pickle.load(channel))


@contextmanager
def _quietened(worker: Worker) -> Iterator[None]:
    """Slows the callbacks that wake 10 to 100 times a second to watch a process that waits."""
    found = map(worker.periodic_callbacks.get, ("profile", "memory_monitor", "tick"))
    usual = {each: ms for each in found if each and (ms := each.callback_time) < 1000}
    for callback in usual:
        callback.callback_time = 1000
    try:
        yield
    finally:
        for callback, interval in usual.items():
            callback.callback_time = interval
