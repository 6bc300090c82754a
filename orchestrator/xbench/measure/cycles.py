"""What a variant's collector is up to, and so how long it must run for its mean to be true."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from xbench.analysis.samples import WHOLE_CYCLES, Sample

NEGLIGIBLE = 0.015  # the share of time below which a pause cannot matter
USUAL_FULL_NS = 150e6
HEAP_MOVES_BYTES_PER_NS = 0.02  # the page faults of slower growth cost about 1%
FULL_AT_SURVIVAL = 0.15  # Julia collects in full once survivors add up to this share of its heap


def spent_ns(samples: Sequence[Sample]) -> float:
    return sum(sample.elapsed_ns * sample.own_share for sample in samples)


def fulls_in(samples: Sequence[Sample]) -> list[int]:
    return [index for index, sample in enumerate(samples) if sample.full_collections]


def collections_per_cycle(samples: Sequence[Sample]) -> float | None:
    """Young collections to a full one, foreseen from the temporaries that outlive them.

    Each collection catches a call at another point, so the live heap jumps by about their size.
    """
    live = [sample.live_bytes for sample in samples if sample.collections and sample.live_bytes]
    if len(live) < 3:
        return None
    surviving = fmean(abs(later - earlier) for earlier, later in pairwise(live))
    return FULL_AT_SURVIVAL * live[-1] / surviving if surviving else None


def collections_in(samples: Sequence[Sample]) -> int:
    return sum(sample.collections for sample in samples)


def heap_moves(samples: Sequence[Sample]) -> bool:
    resident = [sample.resident_bytes for sample in samples]
    return max(resident) - min(resident) > HEAP_MOVES_BYTES_PER_NS * spent_ns(samples)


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
