"""How a run ended."""

from dataclasses import dataclass

from xbench.model.results import Comparison, Run


@dataclass(frozen=True)
class Outcome:
    run: Run
    comparisons: list[Comparison]  # without their slices, which are in the database
    interrupted: bool = False
    unsaved: int = 0

    def exit_status(self, strict: bool = False) -> int:
        variants = [variant for comparison in self.comparisons for variant in comparison.variants]
        broken = any(variant.status not in ("ok", "skipped") for variant in variants)
        flagged = any(not finding.accepted for variant in variants for finding in variant.findings)
        if self.interrupted:
            return 130
        return 2 if self.unsaved else int(broken or (strict and flagged))
