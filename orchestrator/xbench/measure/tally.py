"""The running state of one case, across its replicates."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path

from xbench.judge.evidence import Evidence
from xbench.measure.sources import read_source
from xbench.records import Source
from xbench.runtime.process import Message
from xbench.spec.model import Case


@dataclass
class Tally:
    case: Case
    folder: Path
    comparison_id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    evidence: dict[str, Evidence] = field(init=False)
    sources: dict[str, Source | None] = field(init=False)
    inputs: dict[int, list[Message]] = field(default_factory=dict)  # by draw
    expected: Message | None = None  # the reference's output on draw 0
    reference: str | None = None  # who gave it
    replicates: int = 0
    rounds_redone: int = 0
    disturbed: bool = False
    spent_s: float = 0.0
    audit_s: float = 0.0
    complete: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # The reference comes first. It runs for its output alone if it is not among the variants.
        variants = (self.case.reference,) * self.case.check.enabled + self.case.variants
        self.evidence = {variant.name: Evidence(variant) for variant in variants}
        files = {variant.name: variant.function.file for variant in self.case.variants}
        self.sources = {name: read_source(file) if file else None for name, file in files.items()}
        for evidence in self.evidence.values():
            if evidence.variant.skip_reason:
                evidence.end("skipped", evidence.variant.skip_reason)

    @property
    def compared(self) -> list[Evidence]:
        return [self.evidence[variant.name] for variant in self.case.variants]

    @property
    def due(self) -> list[Evidence]:
        """Who takes part in the next replicate."""
        if not any(evidence.status == "ok" for evidence in self.compared):
            return []
        everyone = self.compared if self.replicates else self.evidence.values()
        return [evidence for evidence in everyone if evidence.status == "ok"]

    def add_note(self, note: str | None) -> None:
        if note and note not in self.notes:
            self.notes.append(note)
