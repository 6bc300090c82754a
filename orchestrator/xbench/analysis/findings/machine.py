"""Findings about the system, the processor and the libraries beneath a variant."""

from xbench.analysis.evidence import Evidence
from xbench.analysis.findings.context import Context
from xbench.model.results import Finding
from xbench.units import two_digits

FAULT_NS = 500  # a low estimate: a virtual machine takes several times as long
FAULT_SHARE = 0.1
SUBNORMAL_SHARE = 0.01
SUBNORMAL_SPEEDUP = 1.5


def page_faults(evidence: Evidence, context: Context) -> Finding | None:
    samples = evidence.samples
    faults = sum(sample.page_faults for sample in samples)
    if faults * FAULT_NS < FAULT_SHARE * sum(s.elapsed_ns - s.all_gc_ns for s in samples):
        return None
    policies = context.case.policies
    usual = policies.allocator == "fixed" and policies.gc == "on"
    return Finding(
        "page-faults",
        f"It takes {two_digits(faults / sum(s.all_calls for s in samples))} page faults a call.",
        "Its memory keeps coming fresh from the system, at a cost that differs between machines.",
        "Reuse buffers." if usual else "Reuse buffers, or use --allocator fixed with --gc on.",
    )


def subnormals(evidence: Evidence, context: Context) -> Finding | None:
    if evidence.speedup_without_subnormals > SUBNORMAL_SPEEDUP:
        speedup = evidence.speedup_without_subnormals
        seen = f"It runs {speedup:.1f}× faster when subnormal numbers are flushed to zero."
    elif evidence.subnormal_share > SUBNORMAL_SHARE:
        seen = f"{evidence.subnormal_share:.0%} of an input or of its result is subnormal."
    else:
        return None
    return Finding(
        "subnormals",
        seen,
        "Many processors are far slower on numbers this close to zero.",
        "Rescale the data, unless real data is this small too.",
    )


def different_blas(evidence: Evidence, context: Context) -> Finding | None:
    ours, theirs = (side.software.get("blas", "") for side in (evidence, context.baseline))
    both_use_it = evidence.uses_blas and context.baseline.uses_blas and context.case.device == "cpu"
    if not both_use_it or not ours or not theirs or ours.split()[0] == theirs.split()[0]:
        return None
    return Finding(
        "different-blas",
        f"It calls {ours}, while {context.baseline.variant.name} calls {theirs}.",
        "Time spent there compares the two libraries, not the languages.",
        "Give both sides the same BLAS, or name both when you quote the ratio.",
    )
