"""What a variant's collector is up to, and so how long it must run for its mean to be true."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from xbench.model.samples import WHOLE_CYCLES, Sample

NEGLIGIBLE = 0.015  # the share of time below which a pause cannot matter
HEAP_MOVES_BYTES_PER_NS = 0.02  # the page faults of slower growth cost about 1%


def spent_ns(samples: Sequence[Sample]) -> float:
    return sum(sample.elapsed_ns * sample.own_share for sample in samples)


def fulls_in(samples: Sequence[Sample]) -> list[int]:
    return [index for index, sample in enumerate(samples) if sample.full_collections]


def collections_in(samples: Sequence[Sample]) -> int:
    return sum(sample.collections for sample in samples)


def kept_bytes(samples: Sequence[Sample]) -> int:
    """The most in memory after a full collection, which gives small objects' pages back."""
    return max((samples[index].resident_bytes for index in fulls_in(samples)), default=0)


def peak_bytes(samples: Sequence[Sample]) -> int:
    return max(sample.resident_bytes for sample in samples)


def heap_grew(cycle: Sequence[Sample], earlier_peak: int) -> bool:
    """Past its earlier peak, or from one full collection to the next."""
    start, end = cycle[0].resident_bytes, cycle[-1].resident_bytes
    growth = max(peak_bytes(cycle) - max(start, earlier_peak), end - start)
    return growth > HEAP_MOVES_BYTES_PER_NS * spent_ns(cycle[1:])


def cycles_differ_by(samples: Sequence[Sample]) -> float:
    """The range of the whole cycles' times a call, on the log scale. It takes two to tell."""
    cycles = [samples[start + 1 : end + 1] for start, end in pairwise(fulls_in(samples))]
    times = [spent_ns(cycle) / sum(sample.all_calls for sample in cycle) for cycle in cycles]
    return math.log(max(times) / min(times)) if len(times) > 1 else math.inf


def needs_young_cycles(warmup: Sequence[Sample], samples: Sequence[Sample]) -> bool:
    """Whether young collections matter, and the samples do not yet span whole cycles of them."""
    pauses = [
        sample.all_gc_ns * sample.own_share / sample.collections
        for sample in (*warmup, *samples)
        if sample.collections and not sample.full_collections
    ]
    ends = [index for index, sample in enumerate(samples) if sample.collections]
    if not pauses or len(ends) > WHOLE_CYCLES:
        return False
    return spent_ns(samples[ends[-1] + 1 :] if ends else samples) * NEGLIGIBLE < fmean(pauses)
