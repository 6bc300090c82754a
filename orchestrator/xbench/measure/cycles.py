"""Whether a variant must run longer, so that its mean covers whole cycles of collection."""

from collections.abc import Sequence
from statistics import fmean

from xbench.judge.samples import WHOLE_CYCLES, Sample

NEGLIGIBLE = 0.015  # a pause that has not come after this many times its length cannot matter
USUAL_FULL_NS = 150e6
USUAL_YOUNG_NS = 2e6
ALLOCATING_BYTES_PER_NS = 0.05
FULL_AT_GROWTH = 0.15  # Julia collects in full once this share of its heap has been promoted


def needs_more_cycles(warmup: Sequence[Sample], samples: Sequence[Sample]) -> bool:
    seen = [*warmup, *samples]
    fulls = [index for index, sample in enumerate(samples) if sample.full_collections]
    if fulls or _full_is_coming(seen):
        pauses = [
            sample.all_gc_ns / sample.full_collections for sample in seen if sample.full_collections
        ]
        return _worth_waiting(samples, fulls, pauses or [USUAL_FULL_NS])
    pauses = [s.all_gc_ns / s.collections for s in seen if s.collections and not s.full_collections]
    allocated = sum(sample.allocated_bytes for sample in samples)
    if pauses or allocated > ALLOCATING_BYTES_PER_NS * _spent_ns(samples):
        ends = [index for index, sample in enumerate(samples) if sample.collections]
        return _worth_waiting(samples, ends, pauses or [USUAL_YOUNG_NS])
    return False


def _worth_waiting(samples: Sequence[Sample], ends: list[int], pauses: list[float]) -> bool:
    since_last = _spent_ns(samples[ends[-1] + 1 :] if ends else samples)
    return len(ends) <= WHOLE_CYCLES and since_last * NEGLIGIBLE < fmean(pauses)


def _full_is_coming(seen: Sequence[Sample]) -> bool:
    """Full collections have come before, or what survives each young one keeps adding up."""
    if sum(sample.full_collections for sample in seen) > 1:
        return True
    last_full = max((i for i, sample in enumerate(seen) if sample.full_collections), default=0)
    # The first two collections also promote what loading and compiling left.
    ends = [i for i in range(last_full, len(seen)) if seen[i].collections and seen[i].live_bytes][
        1:
    ]
    if len(ends) < 2:
        return False
    first, last = seen[ends[0]], seen[ends[-1]]
    rate = (last.live_bytes - first.live_bytes) / _spent_ns(seen[ends[0] + 1 : ends[-1] + 1])
    return rate * USUAL_FULL_NS / NEGLIGIBLE > FULL_AT_GROWTH * last.live_bytes


def _spent_ns(samples: Sequence[Sample]) -> float:
    return sum(sample.elapsed_ns for sample in samples)
