"""The processes of one replicate: one for each variant, shared by the cases of a batch."""

import contextlib
import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from xbench.model.cases import Case, Function, Variant
from xbench.paths import cache_dir
from xbench.runtimes.julia.install import JuliaInstall
from xbench.runtimes.julia.remedy import remedy
from xbench.runtimes.launch import plan_start
from xbench.runtimes.machine import memory_limit_bytes
from xbench.runtimes.process import Limits, Message, Worker, WorkerError


@dataclass
class PooledWorker:
    worker: Worker
    note: str | None
    owed: int = 0  # replies not yet read
    startup_ns: float = 0
    code: Message | None = None
    fresh: bool = True  # it has run no case
    used: bool = False  # it still holds one
    error: WorkerError | None = None  # why its code did not load


def process_key(variant: Variant) -> Hashable:
    """Variants of different cases share a process when these agree."""
    where = (variant.python, variant.python_path, variant.julia_project, variant.from_python)
    return (variant.name, variant.language, variant.framework, variant.requires, where)


def code_of(function: Function) -> Message:
    where = {"file": str(function.file)} if function.file else {"module": function.module}
    return {**where, "function": function.name}


class WorkerPool:
    def __init__(self, julia: Callable[[], JuliaInstall], rng: random.Random) -> None:
        self._julia, self._rng = julia, rng
        self._workers: dict[Hashable, PooledWorker] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pooled in self._workers.values():
            pooled.worker.stop()
        self._workers.clear()

    def load(self, case: Case, variant: Variant) -> None:
        """Start the variant's process and have it load its code, without waiting for either."""
        code = code_of(variant.function) | {
            "framework": variant.framework,
            "requires": list(variant.requires),
        }
        if variant.precompile:
            code["precompile_in"] = str(cache_dir() / "variants")
        if variant.python_path:
            code["path"] = [str(folder) for folder in variant.python_path]
        if variant.from_python:
            code |= {"from_python": True, "dtype": case.dtype, "prepare": variant.prepare}
        else:
            del code["function"]
        pooled = self._workers.get(process_key(variant))
        if pooled and pooled.error and pooled.code == code:
            return  # it would only fail again
        if pooled is None or not pooled.worker.alive:
            pooled = self._workers[process_key(variant)] = self._start(case, variant)
        if pooled.code != code:
            pooled.worker.send("load", **code)
            pooled.code, pooled.owed = code, pooled.owed + 1

    def _start(self, case: Case, variant: Variant) -> PooledWorker:
        julia = self._julia() if variant.language == "julia" else None
        start = plan_start(case, variant, julia, self._rng.random())
        limits = Limits(
            case.stopping.timeout_s, case.stopping.compile_timeout_s, memory_limit_bytes()
        )
        worker = Worker(start.launch, limits)
        worker.send("configure", **start.settings)
        return PooledWorker(worker, start.note, owed=1)

    def ready(self, case: Case, variant: Variant) -> PooledWorker:
        """The variant's process, with its code loaded."""
        self.load(case, variant)
        pooled = self._workers[process_key(variant)]
        _settle(pooled)
        if (error := pooled.error) is None:
            return pooled
        if error.status == "skipped" and error.reason.startswith("needs "):
            advice = remedy(error.reason.split()[1], variant.language)
            raise WorkerError("skipped", f"it {error.reason}. {advice}")
        raise error

    def load_all(self, wanted: Iterable[tuple[Case, Variant]]) -> None:
        """Start processes side by side, each with the first code that it will need."""
        for case, variant in wanted:
            if process_key(variant) not in self._workers:
                with contextlib.suppress(WorkerError):  # `ready` meets it again, and reports it
                    self.load(case, variant)

    def make_room(self, cores: list[int]) -> None:
        """Have used workers drop the last case, and let them load the next on any core."""
        for pooled in self._workers.values():
            if pooled.used and pooled.worker.alive:
                pooled.worker.pin(cores)
                pooled.worker.send("release")
                pooled.owed, pooled.used = pooled.owed + 1, False

    def wait_until_idle(self) -> None:
        """Nothing may still be starting once timing begins."""
        for pooled in self._workers.values():
            _settle(pooled)


def _settle(pooled: PooledWorker) -> None:
    try:
        while pooled.owed:
            pooled.owed -= 1
            reply = pooled.worker.receive(compiling=True)
            pooled.startup_ns += reply.get("boot_cpu_ns", 0) + reply.get("load_cpu_ns", 0)
    except WorkerError as error:
        pooled.error, pooled.owed = error, 0
        pooled.worker.stop()  # half-loaded code must not serve another case
