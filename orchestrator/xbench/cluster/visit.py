"""One caller's stay on one worker: its files, and the news that waits for it."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from xbench.cluster.bundle import Piece
from xbench.cluster.messages import End, Event, News, Record
from xbench.cluster.places import inside
from xbench.errors import XbenchError
from xbench.runtimes.scratch import scratch_folder

LEASE_S = 120  # a caller that is silent for this long has gone


class Visit:
    """It removes its files when closed, when the lease runs out, or when `alive` turns false."""

    def __init__(self, alive: Callable[[], bool], on_close: Callable[[], object]) -> None:
        self.received: set[str] = set()
        self.closing = threading.Event()
        self.measuring = threading.Lock()
        self.renew()
        self._folder: Future[Path] = Future()
        self.keeper = threading.Thread(target=self._keep, args=(alive, on_close), daemon=True)
        self.keeper.start()

    @property
    def folder(self) -> Path:
        return self._folder.result()

    def renew(self) -> None:
        self._expires = time.monotonic() + LEASE_S

    def store(self, pieces: Iterable[Piece]) -> None:
        try:
            for piece in pieces:
                path = inside(self.folder, piece.name)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("r+b" if piece.offset else "wb") as file:
                    file.seek(piece.offset)
                    file.write(piece.data)
                if piece.last:
                    self.received.add(piece.name)
        except OSError as error:
            raise XbenchError(
                f"Cannot write to {self.folder}: {error.strerror}. "
                "Free some space there, or set XBENCH_CACHE to another folder."
            ) from None

    def _keep(self, alive: Callable[[], bool], on_close: Callable[[], object]) -> None:
        try:
            with scratch_folder() as scratch:
                self._folder.set_result(scratch.resolve() / "files")
                while not self.closing.wait(1):
                    if not alive() or time.monotonic() > self._expires:
                        self.closing.set()
                on_close()
                self.measuring.acquire()  # the agent stops before its files go
                self.measuring.release()
        except XbenchError as error:
            self._folder.set_exception(error)
            on_close()


class Mailbox:
    """Any thread posts; the worker's event loop collects."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._news, self._filled = News(), asyncio.Event()

    def post(self, event: Event | None) -> None:
        """None only says that the job has started."""
        with suppress(RuntimeError):  # the worker has closed
            self._loop.call_soon_threadsafe(self._note, event)

    async def collect(self, wait_s: float) -> News:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._filled.wait(), wait_s)
        self._filled.clear()
        news, self._news = self._news, News(started=self._news.started)
        return news

    def _note(self, event: Event | None) -> None:
        self._news.started = True
        if isinstance(event, Record):
            self._news.records[event.position] = event
        elif isinstance(event, End):
            self._news.end = event
        elif event:
            self._news.said.append(event)
        self._filled.set()
