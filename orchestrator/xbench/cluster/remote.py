"""What the caller runs on a Dask worker. `caller` names one run's stay on one worker."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Worker, get_worker

from xbench.cluster.bundle import Piece
from xbench.cluster.messages import End, pack
from xbench.cluster.supervisor import supervise
from xbench.cluster.survey import Report, Want, survey
from xbench.cluster.visit import Mailbox, Visit
from xbench.errors import XbenchError

WAIT_S = 5
# These wake 10 to 100 times a second, to watch a process that here only waits.
_CHATTER = ("profile", "memory_monitor", "tick")
_QUIET_MS = 1000

_visits: dict[str, Visit] = {}
_mailboxes: dict[str, Mailbox] = {}
_quiet = threading.Lock()


async def report(asked: frozenset[Want], dask_worker: Worker) -> Report:
    return await asyncio.to_thread(survey, asked)


async def prepare(caller: str, names: list[str], dask_worker: Worker) -> list[str]:
    """Get ready for a job, and say which of its files are not here yet."""
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    if caller not in _visits:
        _visits[caller] = Visit(lambda: _is_open(dask_worker), lambda: _forget(caller))
    _mailboxes[caller] = Mailbox()
    return [name for name in names if name not in _renewed(caller).received]


async def receive(caller: str, pieces: list[Piece]) -> None:
    await asyncio.to_thread(_renewed(caller).store, pieces)


async def collect(caller: str) -> bytes:
    """Answers as soon as there is news, so that nothing is polled while slices are timed."""
    _renewed(caller)
    return pack(await _mailboxes[caller].collect(WAIT_S))


async def leave(caller: str) -> None:
    if visit := _visits.get(caller):
        visit.closing.set()
        await asyncio.to_thread(visit.keeper.join)


def measure(caller: str, key: str, job: bytes) -> None:
    """The Dask task. It holds one of the worker's threads for as long as the batch takes."""
    worker, visit, mailbox = get_worker(), _renewed(caller), _mailboxes[caller]

    def wanted() -> bool:
        # Dask cannot interrupt a task. It only marks one whose client has gone as cancelled.
        task = worker.state.tasks.get(key)
        cancelled = task is None or task.state == "cancelled"
        return _is_open(worker) and not (cancelled or visit.closing.is_set())

    mailbox.post(None)
    with visit.measuring, _quietened(worker):
        try:
            end = supervise(job, visit.folder, mailbox.post, wanted)
        except (XbenchError, OSError) as error:
            end = End("refused", str(error))
    if not wanted():
        visit.closing.set()
    mailbox.post(end)


def _renewed(caller: str) -> Visit:
    if (visit := _visits.get(caller)) is None:
        raise ConnectionError("it had not heard from this run for too long")
    visit.renew()
    return visit


def _forget(caller: str) -> None:
    _visits.pop(caller, None)
    _mailboxes.pop(caller, None)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask would write a line for each call of `collect`."""
    return record.args != (collect.__name__,)


def _is_open(worker: Worker) -> bool:
    return worker.status.name not in ("closing", "closed", "failed")


@contextmanager
def _quietened(worker: Worker) -> Iterator[None]:
    callbacks = [worker.periodic_callbacks[n] for n in _CHATTER if n in worker.periodic_callbacks]
    with _quiet:  # of two jobs in one worker, the first slows them and restores them
        usual = {each: each.callback_time for each in callbacks if each.callback_time < _QUIET_MS}
        for callback in usual:
            callback.callback_time = _QUIET_MS
    try:
        yield
    finally:
        for callback, interval in usual.items():
            callback.callback_time = interval
