"""Keeps every machine busy with one batch at a time, as workers come and go."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from xbench.analysis.case_evidence import CaseEvidence
from xbench.analysis.results import to_comparison
from xbench.cluster.board import MAX_LOSSES, Board, Work
from xbench.cluster.bundle import FileBundle
from xbench.cluster.inbox import Inbox
from xbench.cluster.link import Link, WorkerLost, WorkerUnfit
from xbench.cluster.messages import End, Job, Record, unpack
from xbench.cluster.survey import Want, code_digest
from xbench.errors import XbenchError
from xbench.model.results import Comparison, Machine, Status
from xbench.paths import data_root
from xbench.units import plural

LOOK_EVERY_S = 1
STRAGGLERS_S = 5  # how long the first workers to report wait for the rest


class Conductor:
    def __init__(
        self,
        link: Link,
        board: Board,
        bundle: FileBundle,
        asked: frozenset[Want],
        inbox: Inbox,
        patience_s: float,
    ) -> None:
        self._link, self._board, self._bundle, self._asked = link, board, bundle, asked
        self._inbox, self._patience_s, self._digest = inbox, patience_s, code_digest()
        self._tasks: set[asyncio.Task[None]] = set()
        self._greeting: set[str] = set()
        self._lost: set[str] = set()
        self._unfit: dict[str, str] = {}  # worker → why
        self._busy: set[str] = set()  # machines
        self._changed = asyncio.Event()
        self._last_loss = -math.inf
        self._look_at = 0.0

    async def gather_workers(self) -> None:
        """Returns once there is a worker to measure on."""
        deadline = time.monotonic() + self._patience_s
        await self._look()
        if not self._greeting:
            self._inbox.say(f"Waiting up to {self._patience_s:g} s for a Dask worker to join.")
        while not self._greeting and time.monotonic() < deadline:
            await self._pause()
        while self._greeting and not self._board.reports:
            await self._pause()
        deadline = time.monotonic() + STRAGGLERS_S
        while self._greeting and time.monotonic() < deadline:
            await self._pause()
        if not self._board.reports:
            raise XbenchError(
                "No worker can be used, for the reasons above."
                if self._unfit
                else f"The scheduler at {self._link.address} has no workers. Start `dask worker "
                f"{self._link.address}` on each machine, or raise XBENCH_WORKER_WAIT_S."
            )
        self._introduce()

    async def measure_all(self) -> None:
        said_for = None
        while True:
            self._hand_out()
            if not (self._busy or self._greeting - self._lost):
                left = self._last_loss + self._patience_s - time.monotonic()
                if left <= 0 or not self._board.stranded():
                    break
                if said_for != self._last_loss:
                    said_for = self._last_loss
                    self._inbox.say(f"Waiting up to {left:.0f} s for a worker to take its place.")
            await self._pause()
        for work, report, reason in self._board.impossible():
            self._give_up(work, report.machine, "skipped", reason)
        if stranded := self._board.stranded():
            raise XbenchError(f"No worker is left that can run {plural(len(stranded), 'case')}.")

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._changed.set())
        self._tasks.add(task)

    async def _pause(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOK_EVERY_S):
                await self._changed.wait()
        self._changed.clear()
        for task in [task for task in self._tasks if task.done()]:
            self._tasks.remove(task)
            task.result()
        if time.monotonic() >= self._look_at:
            await self._look()

    async def _look(self) -> None:
        present = await self._link.workers()
        self._look_at = time.monotonic() + LOOK_EVERY_S
        for worker in self._board.reports.keys() - present:
            self._lose(worker)
        for worker in present - self._board.reports.keys() - self._greeting - self._unfit.keys():
            self._greeting.add(worker)
            self._start(self._greet(worker))

    async def _greet(self, worker: str) -> None:
        try:
            self._board.join(worker, await self._link.greet(worker, self._digest, self._asked))
        except (WorkerLost, WorkerUnfit) as error:
            self._refuse(worker, error)
        finally:
            self._greeting.remove(worker)

    def _introduce(self) -> None:
        machines = [report.machine for report in self._board.reports.values()]
        workers = Counter(machines)
        kinds = f" of {plural(len(self._board.kinds), 'kind')}" * (len(workers) > 1)
        where = plural(len(workers), "machine") if kinds else machines[0].name
        self._inbox.say(f"Measuring on {where}{kinds}.")
        if crowded := [machine.name for machine, count in workers.items() if count > 1]:
            self._inbox.say(
                f"On {', '.join(crowded[:3])}{' and others' * (len(crowded) > 3)}, several Dask "
                "workers share a machine. One measures at a time, and the others wait."
            )

    def _refuse(self, worker: str, error: Exception) -> None:
        if report := self._board.reports.get(worker):
            self._board.leave(worker)
        why = "It does not answer." if isinstance(error, WorkerLost) else str(error)
        self._unfit[worker] = why
        on = f" on {report.machine.name}" if report else ""
        self._inbox.say(f"Refusing the worker {worker}{on}. {why}")

    def _lose(self, worker: str) -> None:
        if report := self._board.reports.get(worker):
            self._board.leave(worker)
            self._lost.add(worker)
            self._last_loss = time.monotonic()
            self._inbox.say(f"Lost the worker {worker} on {report.machine.name}.")

    def _hand_out(self) -> None:
        for worker, report in self._board.reports.items():
            machine = report.machine
            if machine.machine_id not in self._busy and (works := self._board.take(worker)):
                self._busy.add(machine.machine_id)
                self._start(self._measure(worker, machine, works))

    async def _measure(self, worker: str, machine: Machine, works: list[Work]) -> None:
        left = dict(enumerate(works))
        try:
            end = await self._follow(worker, machine, works, left)
        except WorkerUnfit as error:
            end = End("refused", str(error))
        except WorkerLost as error:
            end = End("lost", str(error))
            self._lose(worker)
        if end.how == "refused":
            self._refuse(worker, WorkerUnfit(end.reason))
        elif left:
            self._count_loss(machine, list(left.values()), end.reason)
        self._board.put_back([work for work in left.values() if work.losses < MAX_LOSSES])
        self._busy.remove(machine.machine_id)

    async def _follow(
        self, worker: str, machine: Machine, works: list[Work], left: dict[int, Work]
    ) -> End:
        job = Job(tuple(work.case for work in works), data_root(), Path.cwd())
        end, said_waiting = None, False
        async with aclosing(self._link.measure(worker, job, self._bundle)) as stream:
            async for news in stream:
                if not (news.started or said_waiting):
                    said_waiting = True
                    news.said.append("Waiting for the worker to finish another Dask task.")
                for text in news.said:
                    self._inbox.say(f"{machine.name}: {text}")
                for record in news.records.values():
                    work = left.pop(record.position) if record.complete else works[record.position]
                    self._inbox.put(work, partial(_opened, work, record), len(record.packed))
                while self._inbox.full:
                    await asyncio.sleep(0.1)
                end = news.end
        assert end is not None
        return end

    def _count_loss(self, machine: Machine, works: list[Work], why: str) -> None:
        self._inbox.say(
            f"{machine.name} left {plural(len(works), 'case')} unfinished: {why.rstrip('.')}. "
            f"A case is tried up to {MAX_LOSSES} times."
        )
        for work in works:
            work.losses += 1
            if work.losses == MAX_LOSSES:
                reason = (
                    f"it was lost with its worker {MAX_LOSSES} times, last on {machine.name}: "
                    f"{why.rstrip('.')}. It may be running the machine out of memory."
                )
                self._give_up(work, machine, "failed", reason)

    def _give_up(self, work: Work, machine: Machine, status: Status, reason: str) -> None:
        self._inbox.put(work, partial(_unmeasured, work, machine, status, reason))


def _opened(work: Work, record: Record) -> Comparison:
    comparison: Comparison = unpack(record.packed)
    return replace(comparison, comparison_id=work.comparison_id, case_id=work.case_id)


def _unmeasured(work: Work, machine: Machine, status: Status, reason: str) -> Comparison:
    seen = CaseEvidence(work.case, work.comparison_id)
    seen.end(status, reason)
    return to_comparison(seen, machine)
