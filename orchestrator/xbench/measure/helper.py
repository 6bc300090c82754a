"""Runs the user's untimed Python (input makers and checks) outside the parent."""

import gc
import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xbench.analysis.agreement import Agreement, agreement
from xbench.analysis.outputs import Probes, Tolerance, difference, real_width
from xbench.measure.inputs import make_inputs
from xbench.measure.nearby import NearbyAnswers
from xbench.measure.pool import WorkerPool
from xbench.measure.state import CaseState
from xbench.model.cases import Case, Function, Input, Variant
from xbench.model.protocol import MakeInput, Reply, Request, RunCheck, Value
from xbench.runtimes.process import WorkerError
from xbench.runtimes.scratch import no_room
from xbench.worker.values import read_output

LEAST_TIMEOUT_S = 30  # a short --timeout is meant for calls


def identical(one: Value | None, other: Value | None) -> bool:
    if one is None or other is None:
        return False
    if (contents := _fingerprints(one, other)) and contents[0] == contents[1]:
        return True
    with _no_collection():
        return difference(read_output(one), read_output(other), Tolerance(0, 0)) is None


def _fingerprints(*outputs: Value) -> tuple[bytes, ...] | None:
    """Of their contents, where that is quicker than loading them: where they hold columns."""
    return tuple(map(_fingerprint, outputs)) if any(map(_has_columns, outputs)) else None


def _has_columns(value: Value) -> bool:
    return value["kind"] in ("list", "mapping") or any(map(_has_columns, value.get("items", ())))


def _fingerprint(node: Any) -> bytes:
    if isinstance(node, list):
        return hashlib.sha256(b"".join(map(_fingerprint, node))).digest()
    if not isinstance(node, dict):
        return hashlib.sha256(ascii(node).encode()).digest()
    if node.get("kind") != "array":
        return _fingerprint([list(item) for item in sorted(node.items())])
    array = read_output(node)
    digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.digest()


@contextmanager
def _no_collection() -> Iterator[None]:
    """A million new tuples would have the collector search them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Helper:
    def __init__(self, pool: WorkerPool) -> None:
        self.pool = pool
        self.nearby: dict[tuple[Path, int], NearbyAnswers] = {}  # by case folder and draw
        self._agreed: dict[tuple[tuple[bytes, ...], Tolerance], Agreement] = {}

    def inputs(self, state: CaseState, draw: int) -> list[Value]:
        if draw not in state.inputs:
            state.inputs[draw] = self.make(state.case, state.folder, draw)
        return state.inputs[draw]

    def make(self, case: Case, folder: Path, draw: int) -> list[Value]:
        def maker(item: Input, seed: list[int], path: str) -> Value:
            assert item.maker is not None
            dtype = item.dtype or case.dtype
            request = MakeInput(*_where(item.maker), seed, dtype, case.params, path)
            return self._ask(case, item.maker, request).value

        try:
            return make_inputs(case, folder, draw, maker)
        except OSError as error:
            raise no_room(folder, error) from None

    def agreement(
        self, case: Case, actual: Value, expected: Value, probes: Probes | None = None
    ) -> Agreement:
        if (check := case.check.function) is None:
            return self._usual_agreement(case, actual, expected, probes)
        reply = self._ask(case, check, RunCheck(*_where(check), actual, expected))
        refusal = f"the check {check.name} refused it. {reply.why}".strip()
        return Agreement(None if reply.agrees else refusal)

    def _usual_agreement(
        self, case: Case, actual: Value, expected: Value, probes: Probes | None
    ) -> Agreement:
        width = real_width(np.dtype(case.dtype)) or 8
        tolerance = Tolerance(case.check.rtol, case.check.atol, width)
        contents = _fingerprints(actual, expected)
        if contents and contents[0] == contents[1]:
            return Agreement(max_relative_error=0.0)
        if contents and (contents, tolerance) in self._agreed:
            return self._agreed[contents, tolerance]
        deadline = time.monotonic() + max(case.stopping.timeout_s, LEAST_TIMEOUT_S)
        try:
            with _no_collection():
                found = agreement(
                    read_output(actual), read_output(expected), tolerance, probes, deadline
                )
        except TimeoutError:
            advice = "Return less, raise --timeout, or pass --check none."
            raise WorkerError("timeout", f"checking its output took too long. {advice}") from None
        if contents and not found.difference:
            self._agreed[contents, tolerance] = found
        return found

    def _ask(self, case: Case, function: Function, request: Request[Reply]) -> Reply:
        python = next((v.python for v in (case.reference, *case.variants) if v.python), None)
        variant = Variant("helper", "python", function, python=python)
        try:
            worker = self.pool.ready(replace(case, device="cpu"), variant).worker
            return worker.request(request)
        except WorkerError as error:
            raise WorkerError("failed", f"{function.name} failed: {error.reason}") from None


def _where(function: Function) -> tuple[str | None, str | None, str]:
    return str(function.file) if function.file else None, function.module, function.name
