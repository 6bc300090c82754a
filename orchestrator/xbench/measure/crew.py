"""The processes of one replicate: one for each variant, shared by the cases of a batch."""

import contextlib
import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from xbench.paths import cache_dir
from xbench.runtime.julia import JuliaInstall
from xbench.runtime.julia_remedy import remedy
from xbench.runtime.launch import plan_start
from xbench.runtime.machine import free_memory_bytes
from xbench.runtime.process import Limits, Message, Worker, WorkerError
from xbench.spec.model import Case, Function, Variant


@dataclass
class Member:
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


class Crew:
    def __init__(self, julia: Callable[[], JuliaInstall], rng: random.Random) -> None:
        self._julia, self._rng = julia, rng
        self._members: dict[Hashable, Member] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for member in self._members.values():
            member.worker.stop()
        self._members.clear()

    def summon(self, case: Case, variant: Variant) -> None:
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
        member = self._members.get(process_key(variant))
        if member and member.error and member.code == code:
            return  # it would only fail again
        if member is None or not member.worker.alive:
            member = self._members[process_key(variant)] = self._start(case, variant)
        if member.code != code:
            member.worker.send("load", **code)
            member.code, member.owed = code, member.owed + 1

    def _start(self, case: Case, variant: Variant) -> Member:
        julia = self._julia() if variant.language == "julia" else None
        start = plan_start(case, variant, julia, self._rng.random())
        limits = Limits(
            case.stopping.timeout_s, case.stopping.compile_timeout_s, free_memory_bytes()
        )
        worker = Worker(start.launch, limits)
        worker.send("configure", **start.settings)
        return Member(worker, start.note, owed=1)

    def ready(self, case: Case, variant: Variant) -> Member:
        """The variant's process, with its code loaded."""
        self.summon(case, variant)
        member = self._members[process_key(variant)]
        _settle(member)
        if (error := member.error) is None:
            return member
        if error.status == "skipped" and error.reason.startswith("needs "):
            advice = remedy(error.reason.split()[1], variant.language)
            raise WorkerError("skipped", f"it {error.reason}. {advice}")
        raise error

    def summon_all(self, wanted: Iterable[tuple[Case, Variant]]) -> None:
        """Start processes side by side, each with the first code that it will need."""
        for case, variant in wanted:
            if process_key(variant) not in self._members:
                with contextlib.suppress(WorkerError):  # `ready` meets it again, and reports it
                    self.summon(case, variant)

    def make_room(self, cores: list[int]) -> None:
        """Have used workers drop the last case, and let them load the next on any core."""
        for member in self._members.values():
            if member.used and member.worker.alive:
                member.worker.pin(cores)
                member.worker.send("release")
                member.owed, member.used = member.owed + 1, False

    def wait_until_idle(self) -> None:
        """Nothing may still be starting once timing begins."""
        for member in self._members.values():
            _settle(member)


def _settle(member: Member) -> None:
    try:
        while member.owed:
            member.owed -= 1
            reply = member.worker.receive(compiling=True)
            member.startup_ns += reply.get("boot_cpu_ns", 0) + reply.get("load_cpu_ns", 0)
    except WorkerError as error:
        member.error, member.owed = error, 0
        member.worker.stop()  # half-loaded code must not serve another case
