"""The audit's findings. Each is a function from a variant's evidence to a Finding or None."""

from dataclasses import replace

from xbench.judge.evidence import Evidence
from xbench.judge.findings import answers, julia, machine, runtime
from xbench.judge.findings.scene import Scene
from xbench.records import Finding

CHECKS = (
    answers.dtype_differs,
    answers.mutates_input,
    answers.lazy_output,
    answers.no_work,
    runtime.compiles_while_timed,
    julia.type_unstable,
    runtime.extra_threads,
    runtime.gc_heavy,
    runtime.drift,
    machine.page_faults,
    machine.subnormals,
    machine.different_blas,
    machine.noisy,
)
WITHOUT_RATIO = ("lazy-output", "no-work")


def findings_for(evidence: Evidence, scene: Scene) -> tuple[Finding, ...]:
    if evidence.status == "wrong-output":
        return (answers.wrong_output(evidence),)
    found = (check(evidence, scene) for check in CHECKS) if evidence.timed else ()
    accept = evidence.variant.accept
    return tuple(replace(each, accepted=accept.get(each.code)) for each in found if each)
