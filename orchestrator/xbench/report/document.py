"""The JSON document that `--json` prints. Its keys are a public contract."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from xbench.model.results import Comparison, Run, VariantResult
from xbench.report.sweep import sweep_facts


def to_document(run: Run, comparisons: Sequence[Comparison]) -> dict[str, Any]:
    return {
        "run_id": run.run_id,
        "status": run.status,
        "started_at": run.started_at.isoformat(),
        "command": run.command,
        "git_commit": run.git_commit,
        "xbench_version": run.xbench_version,
        "comparisons": [_comparison(comparison) for comparison in comparisons],
        "sweeps": sweep_facts(comparisons),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return asdict(replace(comparison, variants=())) | {
        "measured_at": comparison.measured_at.isoformat(),
        "variants": [_variant(variant) for variant in comparison.variants],
    }


def _variant(variant: VariantResult) -> dict[str, Any]:
    fields = asdict(replace(variant, slices=(), source=None))
    del fields["slices"], fields["source"]
    fields["findings"] = [asdict(each) | {"message": each.message} for each in variant.findings]
    return fields
