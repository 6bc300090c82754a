"""Every call to Dask that the caller makes, each with a time limit."""

import asyncio
import logging
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib import import_module
from operator import attrgetter, methodcaller
from typing import Any

from distributed import Client
from toolz import pipe  # type: ignore[import-untyped]

from xbench import __version__
from xbench.cluster import remote
from xbench.cluster.bundle import FileBundle
from xbench.cluster.messages import Job, News, pack, unpack
from xbench.cluster.survey import Report, Want
from xbench.errors import XbenchError

CONNECT_S = 8
ANSWER_S = 60
SURVEY_S = 600  # the first look at Julia's packages may precompile them
FAREWELL_S = 8


class WorkerLost(Exception):
    """It died or fell silent."""


class WorkerUnfit(Exception):
    """It answers, but cannot measure."""


class SchedulerLost(XbenchError):
    pass


class Link:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self.address = client, address
        self._run = uuid.uuid4().hex
        self._visited: set[str] = set()

    async def workers(self) -> set[str]:
        asking = asyncio.ensure_future(asyncio.wait_for(self._client.nthreads(), ANSWER_S))
        try:
            # A client that has lost its connection would go on trying for a while.
            while self._client.status == "running" and not asking.done():
                await asyncio.wait([asking], timeout=0.2)
            if asking.done() and asking.exception() is None:
                return set(asking.result())
        finally:
            asking.cancel()
        raise SchedulerLost(f"The scheduler at {self.address} has stopped answering.")

    async def greet(self, worker: str, digest: str, asked: frozenset[Want]) -> Report:
        # These two name nothing of xbench's, so any version can answer them.
        version = await self._call(worker, pipe, "xbench", import_module, attrgetter("__version__"))
        if version != __version__:
            raise WorkerUnfit(
                f"It has xbench {version}, and this is {__version__}. "
                "Install the same version on both, and restart the worker."
            )
        steps = ("xbench.cluster.survey", import_module, methodcaller("code_digest"))
        if (theirs := await self._call(worker, pipe, *steps)) != digest:
            raise WorkerUnfit(
                f"Its xbench {version} has other code or built-in workloads than this one "
                f"({theirs}, not {digest}). Install the same commit on both, and restart it."
            )
        report: Report = await self._call(worker, remote.report, asked, limit_s=SURVEY_S)
        return report

    async def measure(
        self, worker: str, job: Job, bundle: FileBundle
    ) -> AsyncGenerator[News, None]:
        """Send the files that the worker lacks, start the job, and follow it to its end."""
        caller, key = self._run + worker, f"xbench-{uuid.uuid4().hex}"
        self._visited.add(worker)
        lacking = await self._call(worker, remote.prepare, caller, sorted(bundle.names(job.cases)))
        for parcel in bundle.parcels(lacking):
            await self._call(worker, remote.receive, caller, parcel)
        # The scheduler unpickles tasks. In this form it needs no xbench of its own to do so.
        steps = (remote.__name__, import_module, methodcaller("measure", caller, key, pack(job)))
        task = self._client.submit(pipe, *steps, key=key, workers=[worker])
        try:
            news = News()
            while news.end is None:
                failed = task.status in ("error", "cancelled")
                news = unpack(await self._call(worker, remote.collect, caller))
                yield news
                if failed and news.end is None:
                    raise WorkerLost("its task failed or was cancelled")
            with suppress(Exception):  # released too soon, it would count as cancelled
                await asyncio.wait_for(task, FAREWELL_S)
        finally:
            task.release()

    async def leave(self) -> None:
        """Stop what still runs, and have the workers remove their copies of the files."""
        with suppress(Exception):
            async with asyncio.timeout(FAREWELL_S):
                present = self._visited & await self.workers()
                calls = [self._call(w, remote.leave, self._run + w) for w in present]
                await asyncio.gather(*calls, return_exceptions=True)

    async def _call(
        self, worker: str, function: Callable[..., Any], *arguments: Any, limit_s: float = ANSWER_S
    ) -> Any:
        try:
            call = self._client.run(function, *arguments, workers=[worker])
            return (await asyncio.wait_for(call, limit_s))[worker]
        except XbenchError as error:
            raise WorkerUnfit(str(error)) from None
        except ImportError as error:
            raise WorkerUnfit(f"{error}. Install this xbench there, with its dask extra.") from None
        except Exception as error:
            await self.workers()  # if it is the scheduler that has gone, that is the error
            if isinstance(error, OSError):
                raise WorkerLost("it stopped answering") from None
            raise WorkerUnfit(f"It failed with {type(error).__name__}: {error}") from None


@asynccontextmanager
async def linked(address: str) -> AsyncIterator[Link]:
    with _without_dasks_log():
        client: Any = None
        try:
            try:
                make: Any = Client
                client = make(address, asynchronous=True, set_as_default=False, timeout=CONNECT_S)
                await asyncio.wait_for(client, CONNECT_S)
            except Exception as error:
                raise XbenchError(_unreachable(address, error)) from None
            link = Link(client, address)
            try:
                yield link
            finally:
                await link.leave()
        finally:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), 1)


def _unreachable(address: str, error: Exception) -> str:
    if isinstance(error, TimeoutError) or "Timed out" in str(error):
        return (
            f"No Dask scheduler answered at {address} within {CONNECT_S} s. Check that "
            "`dask scheduler` runs there, and give the address that it prints."
        )
    return (
        f"Cannot connect to {address}: {str(error).rstrip('.') or type(error).__name__}. Give the "
        "address that `dask scheduler` prints, as tcp://HOST:8786, or tls://HOST:8786 with "
        "certificates set in Dask's configuration."
    )


@contextmanager
def _without_dasks_log() -> Iterator[None]:
    """It prints tracebacks for losses that xbench reports in a line."""
    names = [name for name in logging.root.manager.loggerDict if name.startswith("distributed")]
    loggers = [logging.getLogger(name) for name in (*names, "tornado.application", "asyncio")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
