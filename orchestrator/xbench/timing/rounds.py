"""Interleaves the variants' slices in shuffled rounds, within one replicate."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from xbench.model.protocol import Settle
from xbench.model.samples import WHOLE_CYCLES, Replicate, Sample, summarise, summarise_calls
from xbench.runtimes.process import WorkerError
from xbench.timing.gc_cycles import (
    collections_in,
    fulls_in,
    heap_grew,
    needs_young_cycles,
    peak_bytes,
    spent_ns,
)
from xbench.timing.round_budget import Round, RoundBudget
from xbench.timing.runner import Runner

MIN_LONG_ROUNDS = 3  # these will do once they have taken LONG_ROUNDS_NS
LONG_ROUNDS_NS = 0.4e9
MAX_ROUNDS = 96
MAX_TRIES = 2 * MAX_ROUNDS
LONG_CALL_NS = 0.25e9  # a slice of one such call is a long turn already
ONE_OFF_NS = 0.5e9  # how long to wait for a full collection that nothing foretells
OVERDUE = 4  # times the young collections after which one was foretold
COLLECTIONS_TO_FORGET = 100  # until the wait for rivals has left the collector's running averages
EVENS_OUT = 30  # a cycle of this many collections is much like the next
SPARE_CYCLES = 3  # the first cycles also grow the heap, which a long loop pays for only once
SPARE_ROUNDS = 8  # likewise for a heap that grows in steps, after warm-up seemed to have ended
WORTH_A_NOTE = 0.04  # the share of a cycle that its full collection takes
POOLS_ASLEEP_S = 0.001  # idle thread pools spin for well under a millisecond


@dataclass
class Rounds:
    runners: Sequence[Runner]
    budget: RoundBudget
    rng: random.Random
    count: int = 0
    redone: int = 0
    spent_ns: float = 0
    disturbed: bool = False  # too few clean rounds could be had, so all of them count
    uncounted: dict[str, float] = field(default_factory=dict)  # rare full collections, as a share
    in_vain: list[str] = field(default_factory=list)  # no full collection came, for all the wait
    _marks: dict[str, list[tuple[int, bool]]] = field(default_factory=dict)

    @property
    def running(self) -> list[Runner]:
        return [runner for runner in self.runners if runner.failure is None]

    def measure(self) -> dict[str, Replicate]:
        if self.running and (calls := self.running[0].policies.calls):
            self._time_singly(calls)
        else:
            self._time_with_cycles()
        return {runner.name: self._summarise(runner) for runner in self.running}

    def _time_with_cycles(self) -> None:
        """A collector may be paced by the wall clock, so waiting for rivals would change how often
        it collects in full. A variant that does so runs its cycles unbroken, amid their rounds."""
        steady = [runner for runner in self.running if not self._goes_in_cycles(runner)]
        half = self.budget.halved()
        self._time_rounds(steady, self.budget if steady == self.running else half)
        cycling = [r for r in self.running if r not in steady or self._goes_in_cycles(r)]
        for runner in self.rng.sample(cycling, len(cycling)):
            self._time_cycles(runner)
            if not fulls_in(runner.samples):
                self.in_vain.append(runner.name)
        if cycling:
            self._time_rounds([runner for runner in steady if runner not in cycling], half)

    def _goes_in_cycles(self, runner: Runner) -> bool:
        if runner.policies.gc != "on" or runner.call_ns > LONG_CALL_NS:
            return False
        if fulls_in([*runner.warmup[max(1, runner.settled_at) :], *runner.samples]):
            return True
        if runner.name in self.budget.cycling:
            return True
        seen, cycle = runner.since_settling, runner.foresee_full_cycle()
        if cycle is None or runner.name in self.budget.no_waiting:
            return False
        cycle_ns = cycle.young_collections * spent_ns(seen) / collections_in(seen)
        if cycle_ns * WHOLE_CYCLES < self.budget.cycles_ns:
            self.uncounted.pop(runner.name, None)
            return True
        if runner.samples and cycle.pause_ns / cycle_ns > WORTH_A_NOTE:
            self.uncounted[runner.name] = cycle.pause_ns / cycle_ns
        return False

    def _time_rounds(self, runners: list[Runner], budget: RoundBudget) -> None:
        clean: list[Round] = []
        first, start_ns, spare = self.count, self.spent_ns, SPARE_ROUNDS
        spare_until_ns = start_ns + budget.rounds_ns / 2
        while runners := [runner for runner in runners if runner.failure is None]:
            spent = self.spent_ns - start_ns
            if self.count - first >= MAX_TRIES or _enough(runners, clean, spent, budget):
                break
            taken = self._round(runners)
            if spare and self.spent_ns < spare_until_ns and any(map(_is_warming, runners)):
                self._mark(taken, clean=False)
                first, spare = first + 1, spare - 1
                continue
            is_clean = not any(sample.preempted for sample in taken.values())
            self._mark(taken, is_clean)
            if is_clean:
                clean.append(taken)
            self.redone += not is_clean
        self.disturbed |= len(clean) < min(3, (self.count - first) / 4)

    def _time_cycles(self, runner: Runner) -> None:
        """Cycles in which the heap grows are warm-up: a long loop pays for that only once."""
        self._marks.setdefault(runner.name, [])
        deadline_ns, spare, peak = self.spent_ns + self.budget.cycles_ns, SPARE_CYCLES, 0
        cycle = runner.foresee_full_cycle()
        foreseen = cycle.young_collections if cycle else 0
        self._skip_to_a_cycle(runner)
        while self._time_until_full(runner, deadline_ns, foreseen):
            if len(fulls := fulls_in(runner.samples)) > 1:
                last = runner.samples[fulls[-2] :]
                time_for_another = self.spent_ns + spent_ns(last) < deadline_ns
                if spare and time_for_another and heap_grew(last, peak):
                    peak, spare = max(peak, peak_bytes(last)), spare - 1
                    self._count_as_warmup(runner, fulls[-1])
                elif len(fulls) > self._cycles_wanted(runner, last) or not time_for_another:
                    return

    def _time_until_full(self, runner: Runner, deadline_ns: float, foreseen: float) -> bool:
        """Whether a full collection came. The totals are kept as it goes, since any pause between
        slices reaches a collector that is paced by the wall clock."""
        is_proven = len(fulls_in(runner.samples)) >= WHOLE_CYCLES
        is_proven |= runner.name in self.budget.cycling
        count, waited_ns, collections = 0, 0.0, 0
        while runner.failure is None and self.spent_ns < deadline_ns:
            if not is_proven and waited_ns > ONE_OFF_NS and collections >= OVERDUE * foreseen:
                # None follows of itself, so only calls well clear of the last one count.
                self._count_as_warmup(runner, len(runner.samples) - (count + 1) // 2)
                break
            for sample in self._round([runner], refill=False).values():
                self._mark({runner.name: sample}, not sample.preempted)
                if sample.full_collections:
                    return True
                count, collections = count + 1, collections + sample.collections
                waited_ns += spent_ns([sample])
        return False

    def _cycles_wanted(self, runner: Runner, last: Sequence[Sample]) -> int:
        alike = runner.name in self.budget.one_cycle or collections_in(last) >= EVENS_OUT
        return 1 if alike else WHOLE_CYCLES

    def _skip_to_a_cycle(self, runner: Runner) -> None:
        """On the heap that an earlier process came to need."""
        self._count_as_warmup(runner, len(runner.samples))
        missing = max(0, self.budget.heaps.get(runner.name, 0) - runner.worker.resident_bytes())
        try:
            runner.worker.request(Settle(COLLECTIONS_TO_FORGET, True, missing))
        except WorkerError as error:
            runner.failure = error

    def _count_as_warmup(self, runner: Runner, count: int) -> None:
        runner.warmup += runner.samples[:count]
        del runner.samples[:count], self._marks[runner.name][:count]

    def _time_singly(self, calls: int) -> None:
        """A fixed count of calls, each timed alone. None is dropped: the tail is the point."""
        while behind := [runner for runner in self.running if len(runner.singles_ns) < calls]:
            self._mark(self._round(behind, single_calls=calls), clean=True)

    def _round(
        self, runners: list[Runner], refill: bool = True, single_calls: int = 0
    ) -> dict[str, Sample]:
        taken: dict[str, Sample] = {}
        for runner in self.rng.sample(runners, len(runners)):
            most = single_calls - len(runner.singles_ns) if single_calls else None
            try:
                sample = runner.slice(refill=refill, most=most, singly=bool(single_calls))
            except WorkerError as error:
                runner.failure = error
                continue
            taken[runner.name] = sample
            runner.samples.append(sample)
            self.spent_ns += sample.elapsed_ns
            if self.budget.threaded and refill:
                time.sleep(POOLS_ASLEEP_S)
        return taken

    def _mark(self, taken: dict[str, Sample], clean: bool) -> None:
        for name in taken:
            self._marks.setdefault(name, []).append((self.count, clean))
        self.count += 1

    def _summarise(self, runner: Runner) -> Replicate:
        marks = self._marks[runner.name]
        rounds = [number for number, _ in marks]
        if runner.policies.calls:
            return summarise_calls(runner.warmup, runner.samples, rounds)
        clean = [is_clean or self.disturbed for _, is_clean in marks]
        return summarise(runner.warmup, runner.samples, rounds, clean)


def _is_warming(runner: Runner) -> bool:
    policies = runner.policies
    return runner.grew and policies.gc == "on" and policies.warmup.kind == "auto"


def _enough(runners: list[Runner], clean: list[Round], spent: float, budget: RoundBudget) -> bool:
    overtime = spent / budget.rounds_ns
    if overtime >= 2 or (overtime >= 1 and len(clean) >= 2):
        return True
    if len(clean) < (MIN_LONG_ROUNDS if spent > LONG_ROUNDS_NS else budget.min_rounds):
        return False
    if any(needs_young_cycles(runner.warmup, runner.samples) for runner in runners):
        return False
    return len(clean) >= MAX_ROUNDS or budget.is_met(clean, spent)
