"""Asks one worker for slices, and keeps them a few milliseconds long."""

from dataclasses import dataclass, field, fields
from typing import Protocol

from xbench.model.cases import Policies
from xbench.model.protocol import Collect, Reply, Request, Settle, TimeSlice
from xbench.model.samples import Sample
from xbench.runtimes.base import FullCycle, Runtime
from xbench.runtimes.process import WorkerError
from xbench.timing.gc_cycles import HEAP_MOVES_BYTES_PER_NS

SLICE_NS = 4e6
BRIEF_CALL_NS = 5e4  # half a slice holds enough such calls
REFILL_BELOW_NS = 10e6
GC_OFF_GROWTH_BYTES = 1 << 30  # how far the heap may grow while collection is off


def slice_ns(call_ns: float) -> float:
    return SLICE_NS / 2 if call_ns < BRIEF_CALL_NS else SLICE_NS


class SliceWorker(Protocol):
    """What measuring needs of a worker, so that tests can script one."""

    def request(self, request: Request[Reply]) -> Reply: ...
    def resident_bytes(self) -> int: ...


@dataclass(eq=False)
class Runner:
    name: str
    worker: SliceWorker
    runtime: Runtime
    policies: Policies
    call_ns: float  # the best guess so far at the time of one call
    warmup: list[Sample] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    singles_ns: list[float] = field(default_factory=list)
    failure: WorkerError | None = None
    settled: bool = True
    settled_at: int = 0  # the slices of warm-up before the collector was settled
    idle_bytes: int = 0  # the live heap between two calls, where the runtime tells
    calls: int = 1
    grew: bool = False  # the latest slice took the heap to a new peak
    _peak_bytes: int = 0
    _recent: list[Sample] = field(default_factory=list)
    _timed: bool = False
    _cap_bytes: int = 0
    _garbage_bytes: int = 0

    def slice(
        self,
        *,
        refill: bool = False,
        most: int | None = None,
        singly: bool = False,
        shift_bytes: int = 0,
    ) -> Sample:
        calls = min(self.calls, most or self.calls)
        refill = refill and self.call_ns < REFILL_BELOW_NS
        request = TimeSlice(calls, refill, singly, self.policies.flush_l2, shift_bytes)
        reply = self.worker.request(request)
        resident = self.worker.resident_bytes()
        figures = {each.name: getattr(reply, each.name) for each in fields(reply)}
        sample = Sample(**figures, calls=calls, untimed_calls=int(refill), resident_bytes=resident)
        self.singles_ns += reply.singles_ns
        self.grew = resident - self._peak_bytes > HEAP_MOVES_BYTES_PER_NS * sample.elapsed_ns
        self._peak_bytes = max(self._peak_bytes, resident)
        self._resize(sample)
        self._collect(resident)
        return sample

    def settle_collector(self, collections: int = 16) -> None:
        """Skip ahead to where a long loop would bring the collector, past start-up's garbage."""
        self.worker.request(Settle(collections))
        self.settled_at = len(self.warmup)

    def foresee_full_cycle(self) -> FullCycle | None:
        return self.runtime.foresee_full_cycle(self.since_settling, self.idle_bytes)

    @property
    def since_settling(self) -> list[Sample]:
        return [*self.warmup[self.settled_at :], *self.samples]

    def _resize(self, sample: Sample) -> None:
        # The first slice also compiles the timer, so only its own clock is believed.
        if self._timed:
            self._recent = [*self._recent[-15:], sample]
            spent = sum(recent.elapsed_ns * recent.own_share for recent in self._recent)
            self.call_ns = spent / sum(recent.all_calls for recent in self._recent)
        else:
            self.call_ns, self._timed = sample.wall_ns / sample.calls, True
        fitting = round(slice_ns(self.call_ns) / max(self.call_ns, 0.1))
        self.calls = max(1, min(30 * self.calls, fitting))

    def _collect(self, resident: int) -> None:
        self._cap_bytes = self._cap_bytes or resident + GC_OFF_GROWTH_BYTES
        if self.policies.gc == "between":
            self.worker.request(Collect(full=resident > self._cap_bytes))
        elif self.policies.gc == "off":
            self._garbage_bytes += self._recent[-1].allocated_bytes if self._recent else 0
            if self._garbage_bytes > GC_OFF_GROWTH_BYTES or resident > self._cap_bytes:
                self.worker.request(Collect(full=True))
                self._garbage_bytes = 0
        if resident > self._cap_bytes:  # freed memory may stay resident
            self._cap_bytes = self.worker.resident_bytes() + GC_OFF_GROWTH_BYTES // 4
