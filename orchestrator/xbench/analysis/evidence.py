"""All that has been seen of one variant in one case. Results and findings are drawn from it."""

from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Any

from xbench.analysis.samples import Replicate, Sample
from xbench.model.cases import Scalar, Variant
from xbench.model.protocol import Inspection
from xbench.model.results import Status


@dataclass(eq=False)
class Evidence:
    variant: Variant
    status: Status = "ok"
    reason: str | None = None
    replicates: list[Replicate] = field(default_factory=list)
    singles_ns: list[float] = field(default_factory=list)
    # One figure for each replicate that gave it: first_call_ns, transfer_ns, "aside:…" and so on.
    figures: dict[str, list[float]] = field(default_factory=dict)
    # As the worker reported them.
    host: str | None = None
    timer: str | None = None
    policies: dict[str, Scalar] = field(default_factory=dict)
    software: dict[str, str] = field(default_factory=dict)
    inspection: Inspection = field(default_factory=Inspection)
    # From the audit.
    changed: list[str] = field(default_factory=list)
    lazy: str | None = None
    output_dtypes: set[str] = field(default_factory=set)
    output_arrays: int = 0
    single_precision: bool = False
    stale: bool = False  # its answer did not follow its inputs
    unseen_and_seen_ns: tuple[float, float] | None = None
    dispatch_sites: list[dict[str, Any]] = field(default_factory=list)
    uses_blas: bool = False
    subnormal_share: float = 0.0
    speedup_without_subnormals: float = 1.0

    @property
    def timed(self) -> bool:
        return self.status == "ok" and bool(self.replicates)

    @property
    def times_ns(self) -> list[float]:
        return [replicate.mean_ns for replicate in self.replicates]

    @property
    def time_ns(self) -> float:
        return geometric_mean(self.times_ns)

    @property
    def work_ns(self) -> float:
        return geometric_mean(replicate.work_ns for replicate in self.replicates)

    @property
    def samples(self) -> list[Sample]:
        return [sample for replicate in self.replicates for sample in replicate.kept_samples]

    @property
    def min_ns(self) -> float:
        return min(self.singles_ns or [sample.call_ns for sample in self.samples])

    def note(self, name: str, figure: float) -> None:
        self.figures.setdefault(name, []).append(figure)

    def end(self, status: Status, reason: str) -> None:
        if self.status == "ok":
            self.status, self.reason = status, reason
