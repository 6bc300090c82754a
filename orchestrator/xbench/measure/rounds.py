"""Interleaves the variants' slices in shuffled rounds, within one replicate."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import stdev

from xbench.judge.samples import Replicate, Sample, summarise
from xbench.measure.cycles import needs_more_cycles
from xbench.measure.runner import Runner
from xbench.runtime.process import WorkerError

MIN_ROUNDS = 12
MAX_ROUNDS = 48
MAX_TRIES = 4 * MAX_ROUNDS
TURNS_FOR_CYCLES = 6  # slices in a row for a variant that waits for collections
POOLS_ASLEEP_S = 0.001


@dataclass(frozen=True)
class Pace:
    precision: float
    rounds_ns: float  # the time after which two rounds will do
    cycles_ns: float  # the most to spend waiting for whole cycles of collection
    threaded: bool = False


@dataclass
class Rounds:
    runners: Sequence[Runner]
    pace: Pace
    rng: random.Random
    count: int = 0
    redone: int = 0
    spent_ns: float = 0
    disturbed: bool = False  # too few clean rounds could be had, so all of them count
    _clean: list[dict[str, Sample]] = field(default_factory=list)
    _marks: dict[str, list[tuple[int, bool]]] = field(default_factory=dict)

    @property
    def running(self) -> list[Runner]:
        return [runner for runner in self.runners if runner.failure is None]

    def measure(self) -> dict[str, Replicate]:
        if self.running and (calls := self.running[0].policies.calls):
            self._time_singly(calls)
        else:
            self._time_rounds()
            self._finish_cycles()
        return {runner.name: self._summarise(runner) for runner in self.running}

    def _time_rounds(self) -> None:
        while self.running and not self._enough():
            taken = self._round(dict.fromkeys((runner.name for runner in self.running), 1))
            clean = not any(samples[0].preempted for samples in taken.values())
            self._mark(taken, clean)
            if clean:
                self._clean.append({name: samples[0] for name, samples in taken.items()})
            else:
                self.redone += 1
        self.disturbed = len(self._clean) < min(3, self.count / 4)

    def _enough(self) -> bool:
        kept, overtime = len(self._clean), self.spent_ns / self.pace.rounds_ns
        if kept >= MAX_ROUNDS or self.count >= MAX_TRIES or overtime >= 2:
            return True
        if overtime >= 1 and kept >= 2:
            return True
        return kept >= MIN_ROUNDS and self._worst_error() <= self.pace.precision / 3

    def _worst_error(self) -> float:
        """The largest standard error of a log ratio to the first variant."""
        first, *others = (runner.name for runner in self.running)
        spreads = (
            stdev(math.log(taken[name].work_ns / taken[first].work_ns) for taken in self._clean)
            for name in others
        )
        return max(spreads, default=0) / math.sqrt(len(self._clean))

    def _finish_cycles(self) -> None:
        """Rivals keep taking turns, so that all still share the same stretch of time."""
        deadline = self.spent_ns + self.pace.cycles_ns
        while self.spent_ns < deadline:
            waiting = [r for r in self.running if needs_more_cycles(r.warmup, r.samples)]
            if not waiting or self.running[0].policies.gc != "on":
                return
            turns = {r.name: TURNS_FOR_CYCLES if r in waiting else 1 for r in self.running}
            self._mark(self._round(turns), clean=None)

    def _time_singly(self, calls: int) -> None:
        """A fixed count of calls, each timed alone. None is dropped: the tail is the point."""
        while behind := [runner for runner in self.running if len(runner.singles_ns) < calls]:
            turns = dict.fromkeys((runner.name for runner in behind), 1)
            self._mark(self._round(turns, single_calls=calls), clean=True)

    def _round(self, turns: dict[str, int], single_calls: int = 0) -> dict[str, list[Sample]]:
        order = [runner for runner in self.running if runner.name in turns]
        self.rng.shuffle(order)
        taken: dict[str, list[Sample]] = {}
        for runner in order:
            most = single_calls - len(runner.singles_ns) if single_calls else None
            try:
                taken[runner.name] = [
                    runner.slice(refill=turn == 0, most=most, singly=bool(single_calls))
                    for turn in range(turns[runner.name])
                ]
            except WorkerError as error:
                runner.failure = error
                continue
            runner.samples += taken[runner.name]
            self.spent_ns += sum(sample.elapsed_ns for sample in taken[runner.name])
            if self.pace.threaded:
                time.sleep(POOLS_ASLEEP_S)
        return taken

    def _mark(self, taken: dict[str, list[Sample]], clean: bool | None) -> None:
        """With `clean` None, each slice is judged alone."""
        for name, samples in taken.items():
            marks = [(self.count, not s.preempted if clean is None else clean) for s in samples]
            self._marks.setdefault(name, []).extend(marks)
        self.count += 1

    def _summarise(self, runner: Runner) -> Replicate:
        marks = self._marks[runner.name]
        clean = [is_clean or self.disturbed for _, is_clean in marks]
        return summarise(runner.warmup, runner.samples, [number for number, _ in marks], clean)
