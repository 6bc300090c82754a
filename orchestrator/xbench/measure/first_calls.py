"""Binds each variant to the inputs, times its first call apart, and checks the answer."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from xbench.judge.agreement import subnormal_share
from xbench.measure.assistant import Assistant
from xbench.measure.crew import Crew
from xbench.measure.entrant import Entrant, at_own_risk, binding, standing
from xbench.measure.gradients import forward_of, gradient_error
from xbench.measure.inputs import input_bytes
from xbench.measure.tally import Tally
from xbench.runtime.process import Message, Worker
from xbench.worker.values import read_output

QUICK_FIRST_CALL_NS = 0.2e9  # a slower one is timed once; after that it runs beside the others
RECHECK_BELOW_BYTES = 8 << 20  # larger answers are checked in the first replicate only


def enter(tally: Tally, crew: Crew, assistant: Assistant) -> list[Entrant]:
    """Every variant that is due, loaded and bound. They load side by side."""
    case, entrants = tally.case, []
    for evidence in tally.due:
        with at_own_risk(evidence):
            assistant.inputs(tally, 0)
            crew.summon(case, evidence.variant)
    for evidence in tally.due:
        with at_own_risk(evidence):
            member = crew.ready(case, evidence.variant)
            member.worker.limits = replace(
                member.worker.limits,
                call_s=case.stopping.timeout_s,
                compile_s=case.stopping.compile_timeout_s,
            )
            member.worker.send("bind", **binding(case, evidence.variant, tally.inputs[0]))
            entrants.append(Entrant(evidence, member))
            tally.add_note(member.note)
    for entrant in entrants:
        with at_own_risk(entrant.evidence):
            bound = entrant.worker.receive(compiling=True)
            entrant.waits = bound["waits"]
            if case.device != "cpu":
                entrant.evidence.note("transfer_ns", bound["transfer_ns"])
    crew.wait_until_idle()
    return standing(entrants)


def call_first(tally: Tally, entrants: list[Entrant], cores: list[int]) -> None:
    checking = tally.case.check.enabled and (
        not tally.replicates or input_bytes(tally.case) < RECHECK_BELOW_BYTES
    )

    def send(entrant: Entrant) -> None:
        # The first replicate's files stay: the expected answer is among them.
        name = "later" if tally.replicates else "first"
        path = tally.folder / f"{name}-{list(tally.evidence).index(entrant.name)}"
        entrant.worker.send("call", save=str(path) if checking else None)

    def receive(entrant: Entrant) -> None:
        with at_own_risk(entrant.evidence):
            entrant.first = entrant.worker.receive()
            entrant.evidence.changed = entrant.evidence.changed or entrant.first["changed"]
            entrant.evidence.lazy = entrant.first.get("lazy")

    alone = [entrant for entrant in entrants if _is_timed(entrant)]
    together = [entrant for entrant in entrants if not _is_timed(entrant)]
    blas_before = {} if tally.replicates else {e.name: _blas_bytes(e.worker) for e in entrants}
    for entrant in alone:
        entrant.worker.pin(cores)
        send(entrant)
        receive(entrant)
    for step in (send, receive):
        for entrant in together:
            step(entrant)
    for entrant in standing(alone):
        evidence, first = entrant.evidence, entrant.first
        evidence.note("first_call_ns", first["wall_ns"])
        evidence.note("compile_ns", first["compile_ns"])
        evidence.note("startup_ns", entrant.member.startup_ns)
    for entrant in standing(entrants):
        if entrant.name in blas_before:
            entrant.evidence.uses_blas = _blas_bytes(entrant.worker) > blas_before[entrant.name]
        entrant.worker.pin(cores)


def _is_timed(entrant: Entrant) -> bool:
    earlier = entrant.evidence.figures.get("first_call_ns", [0])
    return entrant.member.fresh and earlier[0] < QUICK_FIRST_CALL_NS


def _blas_bytes(worker: Worker) -> int:
    """How much of a BLAS library's code is in memory: a call that uses it pages more in."""
    total, inside = 0, False
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{worker.process.pid}/smaps").read_bytes().splitlines():
            if not line[:1].isupper():
                inside = b" r-xp " in line and any(
                    n in line for n in (b"openblas", b"mkl", b"blis")
                )
            elif inside and line.startswith(b"Rss:"):
                total += int(line.split()[1])
    return total


def check_first_outputs(tally: Tally, entrants: list[Entrant], assistant: Assistant) -> None:
    for entrant in standing(entrants):
        if (output := entrant.first.get("output")) is None:
            continue
        with at_own_risk(entrant.evidence):
            if not tally.replicates:
                entrant.evidence.output_dtypes = set(_sized_dtypes(output))
                entrant.evidence.output_arrays = _count_arrays(output)
                given = tuple(map(read_output, [output, *tally.inputs[0]]))
                entrant.evidence.subnormal_share = subnormal_share(given)
            if tally.expected is None:
                _adopt_reference(tally, entrant, assistant)
            else:
                judge_output(tally, entrant, assistant, output, tally.expected)


def _adopt_reference(tally: Tally, entrant: Entrant, assistant: Assistant) -> None:
    """The first variant to give an answer sets the one expected, if its gradient holds up."""
    variant = entrant.evidence.variant
    gradient = tally.case.gradient
    if gradient and not (gradient.small_inputs and forward_of(variant)):
        tally.add_note("Gradients were checked against each other, not against finite differences.")
    elif gradient and (
        error := gradient_error(tally.case, variant, assistant, tally.folder / "fd")
    ):
        entrant.evidence.end("wrong-output", error)
        return
    tally.expected, tally.reference = entrant.first["output"], variant.name
    if variant.name != tally.case.reference.name:
        named = tally.case.reference.name
        tally.add_note(
            f"The reference {named} gave no answer to go by, so {variant.name} stood in."
        )


def judge_output(
    tally: Tally,
    entrant: Entrant,
    assistant: Assistant,
    actual: Message,
    expected: Message,
    when: str = "",
) -> None:
    case = tally.case
    # A user's check may expect the two sides to differ, which the reference does not from itself.
    is_reference = entrant.name.removesuffix("#2") == tally.reference and case.check.function
    usual = replace(case, check=replace(case.check, function=None))
    if is_reference and not assistant.agreement(usual, actual, expected).difference:
        return
    found = assistant.agreement(case, actual, expected)
    if found.difference:
        entrant.evidence.end("wrong-output", when + found.difference)
    elif found.single:
        blamed = tally.reference if found.single == "reference" else entrant.name
        tally.evidence[blamed or entrant.name].single_precision = True


def _sized_dtypes(output: Message) -> Iterator[str]:
    if output["kind"] == "array" and output.get("sized", True):
        yield output["dtype"]
    for item in output.get("items", ()):
        yield from _sized_dtypes(item)


def _count_arrays(output: Message) -> int:
    return bool(output.get("shape")) + sum(map(_count_arrays, output.get("items", ())))
