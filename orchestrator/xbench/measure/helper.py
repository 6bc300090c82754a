"""Runs the user's untimed Python (input makers and checks) outside the parent."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xbench.analysis.agreement import Agreement, agreement
from xbench.analysis.outputs import Tolerance, difference, real_width
from xbench.measure.inputs import make_inputs
from xbench.measure.pool import WorkerPool, code_of
from xbench.measure.state import CaseState
from xbench.model.cases import Case, Function, Input, Variant
from xbench.runtimes.process import Message, WorkerError
from xbench.runtimes.scratch import no_room
from xbench.worker.values import read_output


def identical(one: Message, other: Message) -> bool:
    return difference(read_output(one), read_output(other), Tolerance(rtol=0, atol=0)) is None


class Helper:
    def __init__(self, pool: WorkerPool) -> None:
        self.pool = pool

    def inputs(self, state: CaseState, draw: int) -> list[Message]:
        if draw not in state.inputs:
            state.inputs[draw] = self.make(state.case, state.folder, draw)
        return state.inputs[draw]

    def make(self, case: Case, folder: Path, draw: int) -> list[Message]:
        def maker(item: Input, seed: list[int], path: str) -> Message:
            assert item.maker is not None
            given = {"seed": seed, "dtype": item.dtype or case.dtype, "params": case.params}
            made: Message = self._ask(case, item.maker, "make_input", save=path, **given)["value"]
            return made

        try:
            return make_inputs(case, folder, draw, maker)
        except OSError as error:
            raise no_room(folder, error) from None

    def agreement(self, case: Case, actual: Message, expected: Message) -> Agreement:
        if (check := case.check.function) is None:
            width = real_width(np.dtype(case.dtype)) or 8
            tolerance = Tolerance(case.check.rtol, case.check.atol, width)
            return agreement(read_output(actual), read_output(expected), tolerance)
        reply = self._ask(case, check, "check", actual=actual, expected=expected)
        refusal = f"the check {check.name} refused it. {reply['why']}".strip()
        return Agreement(None if reply["agrees"] else refusal)

    def _ask(self, case: Case, function: Function, op: str, **fields: Any) -> Message:
        python = next((v.python for v in (case.reference, *case.variants) if v.python), None)
        variant = Variant("helper", "python", function, python=python)
        try:
            worker = self.pool.ready(replace(case, device="cpu"), variant).worker
            return worker.request(op, **code_of(function), **fields)
        except WorkerError as error:
            raise WorkerError("failed", f"{function.name} failed: {error.reason}") from None
