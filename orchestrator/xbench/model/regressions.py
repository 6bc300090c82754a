"""What `xbench check` compares, and what it finds."""

from dataclasses import dataclass
from typing import Literal

from xbench.model.cases import Case
from xbench.model.results import Comparison

Outcome = Literal[
    "regression", "failed", "undecided", "improvement", "no-regression", "not-compared", "gone"
]
Answers = Literal["same", "changed", "unchecked"]  # the new code's, beside the old code's


@dataclass(frozen=True)
class Judged:
    """`ratio` is the new time over the old."""

    case: str
    workload: str
    variant: str
    outcome: Outcome
    reason: str | None = None
    old_time_ns: float | None = None
    new_time_ns: float | None = None
    ratio: float | None = None
    ratio_ci: tuple[float, float] | None = None
    replicates: int = 0
    answers: Answers = "unchecked"


@dataclass(frozen=True)
class Pair:
    """`case` has the new variant, then the old one unless `alone` says why there is none.

    The old one is its reference.
    """

    case: Case
    origin: int  # which of today's cases the variant is from
    alone: str | None = None


@dataclass
class Measured:
    """What has been seen of a pair."""

    sides: Comparison | None = None  # the new code beside the old
    today: Comparison | None = None  # its case as it is now, held against today's reference
    meant_change: bool = False  # its answers differed, and the caller allows that


@dataclass(frozen=True)
class Checked:
    suite: str  # or the workloads or targets
    against: str
    commit: str
    confidence: float  # of each interval
    results: list[Judged]
    notes: list[str]
    interrupted: bool = False

    @property
    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self.results}
        if self.interrupted:
            return 130
        return 3 if "regression" in outcomes else 1 if "failed" in outcomes else 0
