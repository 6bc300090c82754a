"""The running state of one case: its evidence, and the files that its workers share."""

from dataclasses import dataclass, field
from pathlib import Path

from xbench.analysis.answers import Answer
from xbench.analysis.case_evidence import CaseEvidence
from xbench.model.protocol import Value
from xbench.runtimes.origins import origin
from xbench.runtimes.sources import read_source


@dataclass(kw_only=True)
class CaseState(CaseEvidence):
    folder: Path
    inputs: dict[int, list[Value]] = field(default_factory=dict)  # by draw
    expected: Answer | None = None  # the reference's, on draw 0
    has_substance: bool = False  # it holds something to compare
    reference: str | None = None  # who gave it
    audit_s: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sources = {variant.name: read_source(variant) for variant in self.case.variants}
        self.origins = {variant.name: origin(self.case, variant) for variant in self.case.variants}
