"""A Dask cluster as the executor of a session."""

import asyncio
import importlib.util
import math
import os
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from xbench.cluster.board import Board
from xbench.cluster.bundle import FileBundle
from xbench.cluster.inbox import Inbox
from xbench.cluster.survey import wants
from xbench.errors import XbenchError
from xbench.measure.batch import Say, Update
from xbench.model.cases import Case
from xbench.model.results import Comparison

WORKER_WAIT_S = 30


class Cluster:
    """Entering it connects and finds workers, so that a cluster that fails leaves no empty run.

    Dask is spoken to from a thread of its own, and the machines go on while results are saved.
    """

    def __init__(
        self,
        address: str,
        cases: Sequence[Case],
        say: Say,
        each_machine: bool = False,
        done: Collection[tuple[str, str]] = (),
        advice: str = "",
    ) -> None:
        _refuse_unusable(address)
        self._address, self._say, self._advice = address.strip(), say, advice
        self._patience_s, self._each_machine, self._done = _patience_s(), each_machine, set(done)
        self._bundle = FileBundle(cases)
        self._asked = frozenset(want for case in cases for want in wants(case))
        self._board, self._inbox = Board(cases, each_machine, done), Inbox()
        self._go = asyncio.Event()
        self._error: BaseException | None = None
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._conduct())
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        try:
            while (item := self._inbox.take()) is not None:
                if not item:
                    return self
                self._say(str(item))
            raise self._error or KeyboardInterrupt
        except BaseException:
            self._stop()
            raise

    def __exit__(self, *_: object) -> None:
        self._stop()

    def __call__(self, cases: Sequence[Case], on_update: Update, say: Say) -> None:
        """Measure the cases that it was made with."""
        self._loop.call_soon_threadsafe(self._go.set)
        try:
            self._deliver(on_update, say)
        except KeyboardInterrupt:
            self._stop()
            self._deliver(on_update, say)  # what has arrived is kept
            raise
        if isinstance(self._error, XbenchError):
            raise XbenchError(f"{self._error} What was measured is kept. {self._advice}".strip())
        if self._error:
            raise self._error

    def by_case(self, on_update: Update) -> Update:
        """For a progress display: a case is complete once every kind of machine has done it."""

        def update(comparison: Comparison) -> None:
            if comparison.complete:
                self._done.add((comparison.case_id, comparison.machine.kind))
            on_update(replace(comparison, complete=self.has_finished(comparison.case_id)))

        return update if self._each_machine else on_update

    @property
    def speed_up(self) -> float:
        """Roughly how many times sooner than one machine the cluster gets through its cases."""
        machines = {report.machine for report in tuple(self._board.reports.values())}
        return max(len(machines), 1) / (len(self._board.kinds) if self._each_machine else 1)

    def has_finished(self, case_id: str) -> bool:
        return all((case_id, kind) in self._done for kind in tuple(self._board.kinds))

    def _deliver(self, on_update: Update, say: Say) -> None:
        while (item := self._inbox.take()) is not None:
            if isinstance(item, str):
                say(item)
            else:
                on_update(item())

    def _stop(self) -> None:
        with suppress(RuntimeError):  # it has ended already
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    def _spin(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop):  # it ends Dask's own tasks
                self._loop.run_until_complete(self._task)
        except asyncio.CancelledError:
            pass
        except BaseException as error:
            self._error = error
        finally:
            self._inbox.close()

    async def _conduct(self) -> None:
        from xbench.cluster.conductor import Conductor
        from xbench.cluster.link import linked

        async with linked(self._address) as link:
            conductor = Conductor(
                link, self._board, self._bundle, self._asked, self._inbox, self._patience_s
            )
            try:
                await conductor.gather_workers()
                self._inbox.say("")  # ends __enter__
                await self._go.wait()
                await conductor.measure_all()
            finally:
                await conductor.stop()


def _refuse_unusable(address: str) -> None:
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster here
        raise XbenchError("--scheduler needs an address, such as tcp://HOST:8786.")
    if importlib.util.find_spec("distributed") is None:
        raise XbenchError(
            "--scheduler needs Dask, which is not installed. Run `xbench setup --extras`, "
            "or `pip install 'dask[distributed]'`."
        )


def _patience_s() -> float:
    given = os.environ.get("XBENCH_WORKER_WAIT_S") or WORKER_WAIT_S
    with suppress(ValueError):
        if 0 <= float(given) < math.inf:
            return float(given)
    raise XbenchError(f"XBENCH_WORKER_WAIT_S is '{given}'. Set it to a number of seconds.")
