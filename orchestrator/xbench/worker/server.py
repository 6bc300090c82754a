"""Answers the parent's requests, one at a time. model/protocol.py describes them."""

from __future__ import annotations

import importlib
import time
from types import ModuleType
from typing import Any

import numpy as np

from . import audit, frameworks, makers, policies, values
from .background import Watch, confirm
from .calls import compile_expression, is_expression
from .changes import describe_changes, find_changes, plan_restoring, watch_prepared
from .channel import Channel, Message
from .counters import Counters
from .files import strings_in
from .frameworks.framework import Framework
from .from_python import ask_julia, load_julia
from .job import Job
from .keywords import position_of
from .loading import (
    UnavailableError,
    UsageError,
    explain,
    find_function,
    list_files,
    load_code,
    recording,
    require,
)
from .memory import PeakMemory
from .pickled import load_pickled
from .recognition import Binding, is_consumed
from .result_type import describe_result
from .snapshot import Snapshot
from .timing import time_inputs, time_slice


class Server:
    settings: Message
    module: ModuleType
    framework: Framework
    binding: Binding

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.code: Message = {}  # the request that loaded it
        self.counters = Counters(self.announce)
        self.memory = PeakMemory()

    @property
    def job(self) -> Job:
        return self.binding.job

    def announce(self, compiling: bool) -> None:
        """Switch the time-out that applies."""
        self.channel.send({"compiling": compiling})

    def configure(self, request: Message) -> Message:
        self.settings = request
        frameworks.expect(request, self.counters.watch_compilers)
        if request.get("allocator") == "fixed":
            policies.refuse_huge_pages()
        return {"boot_cpu_ns": time.process_time_ns()}

    def load(self, request: Message) -> Message:
        start = time.process_time_ns()
        self.code = request
        declared = frameworks.declared(request.get("framework", "native"))
        if request.get("from_python"):
            self.module = load_julia(request, self.settings.get("installed", []))
        else:
            require([*request.get("requires", []), declared.package])
            self.module = self._load_python(request)
        self.framework = declared.open(self.settings["device"], self.settings["tf32"])
        self.framework.configure(request.get("options", {}))
        if hasattr(self.module, "xbench_synchronize"):
            self.framework.also_wait(self.module.xbench_synchronize)
        return {"load_cpu_ns": time.process_time_ns() - start}

    def _load_python(self, request: Message) -> ModuleType:
        if "site" in request:
            from .sites.running import load_site

            return load_site(request, self.counters)
        return load_pickled(request) if "pickled" in request else load_code(request)

    def find_sites(self, request: Message) -> Message:
        from .sites.running import find_sites

        return find_sites(request, self.counters)

    def bind(self, request: Message) -> Message:
        self.release(request)
        policies.apply(self.settings, gradients=request.get("mode") == "gradient")
        if self.code.get("from_python"):
            request = {key: value for key, value in request.items() if key != "prepare"}
            request["function"] = "call"
        self.counters.watch_compilers()
        with self.memory.uncounted(sum(map(values.size_bytes, request["inputs"]))):
            self.binding = Binding(self.module, self.framework, request, "pickled" in self.code)
        self.counters.watch_compilers()
        return {
            "transfer_ns": self.job.transfer_ns,
            "notes": self.job.notes,
            "by_name": self.job.by_name,
            "waits": self.framework.synchronize is not None,
        }

    def find_arguments(self, request: Message) -> Message:
        text, names = request["function"], request["names"]
        if is_expression(text):
            mentioned = compile_expression(self.module, text, names).mentioned
            return {"positions": [-1 if name in mentioned else -2 for name in names]}
        function = find_function(self.module, text)
        return {"positions": [position_of(function, name) for name in names]}

    def release(self, request: Message) -> Message:
        vars(self).pop("binding", None)
        return {}

    def call(self, request: Message) -> Message:
        try:
            return self._call(request)
        except Exception as error:
            guess = self.job.framework
            if not self.binding.retract():
                raise
            # If it can't take NumPy's arrays, its failure on them would hide its real fault.
            fault = None if guess.accepts_numpy else error
        try:
            return self._call(request)
        except Exception:
            if fault is None:
                raise
        raise fault

    def _call(self, request: Message) -> Message:
        job = self.job
        if "inputs" in request:
            job.replace_inputs(request["inputs"])
        arguments, before = job.next_arguments(), watch_prepared(job)
        watch = Watch(job)
        job.framework.drain()
        compiled, start = self.counters.compile_ns, time.perf_counter_ns()
        result = job.function(*arguments)
        job.framework.drain()
        reply: Message = {
            "wall_ns": time.perf_counter_ns() - start,
            "compile_ns": self.counters.compile_ns - compiled,
        }
        result = watch.finish(result)
        reply["donates"] = is_consumed(arguments)
        self.binding.after_call(result)
        self.counters.watch_compilers()  # a call may import them
        with self.memory.uncounted(job.input_bytes, job.held_bytes):
            call_ns = reply["wall_ns"] - reply["compile_ns"]
            reply.update(self._effects(result, before, request.get("save"), call_ns))
            del result
            if watch.seen:
                self.announce(True)  # it may call again, which is not this call's time
            reply["returns_early"] = confirm(self.binding, watch)
        return reply

    def _effects(
        self, result: Any, before: dict[int, Snapshot], save: str | None, call_ns: float
    ) -> Message:
        job = self.job
        changes = find_changes(job, before)
        lazy = audit.laziness(result, job, changes)
        effects: Message = {"output": values.write(result, save)} if save else {}
        effects.update(describe_changes(job, result, changes, save))
        if changes or "deferred_ns" in lazy:
            self.announce(True)  # it may call again, which is not this call's time
        if changes:
            plan_restoring(job, result, changes)
        for facts in effects["changes"]:
            facts["write_only"] = job.write_only.get(facts["name"], False)
        return {**effects, **audit.confirmed(lazy, job, changes, call_ns)}

    def slice(self, request: Message) -> Message:
        hands_off = self.binding.hands_off and self.settings.get("threads") == 1
        return {**time_slice(self.job, self.counters, request), "hands_off": hands_off}

    def time_inputs(self, request: Message) -> Message:
        return time_inputs(self.job, self.counters, request)

    def rotate(self, request: Message) -> Message:
        self.job.rotate(request["inputs"])
        return {}

    def list_files(self, request: Message) -> Message:
        return ask_julia(request) if self.code.get("from_python") else list_files()

    def find_strings(self, request: Message) -> Message:
        if self.code.get("from_python"):
            return ask_julia(request)
        return {"strings": list(map(strings_in, request["texts"]))}

    def collect(self, request: Message) -> Message:
        policies.collect(request["full"])
        return {}

    def settle(self, request: Message) -> Message:
        policies.collect(full=True)
        return {}

    def inspect(self, request: Message) -> Message:
        return audit.inspect_call(self.job)

    def describe_result(self, request: Message) -> Message:
        return describe_result(self.job)

    def dispatch(self, request: Message) -> Message:
        return {"sites": []}  # every Python call is dispatched at run time, and is meant to be

    def load_profiler(self, request: Message) -> Message:
        importlib.import_module(".profiling.memory", __package__)
        return {}

    def profile_time(self, request: Message) -> Message:
        from .profiling.time import profile_time

        return profile_time(self.job, self.counters, request)

    def profile_memory(self, request: Message) -> Message:
        from .profiling.memory import profile_memory

        return profile_memory(self.job)

    def flush_subnormals(self, request: Message) -> Message:
        return {"supported": policies.flush_subnormals(request["on"])}

    def describe(self, request: Message) -> Message:
        bound = hasattr(self, "binding")
        described = policies.describe(
            self.settings, self.job.framework if bound else self.framework
        )
        for used in self.binding.used if bound else ():
            used.describe_used(described["policies"])
        host = {"host": "juliacall"} if self.code.get("from_python") else {}
        device = self.framework.describe_device()
        peak = self.memory.read(self.job.held_bytes if bound else 0)
        described["module"] = self.framework.describe_module()
        return {**described, **host, "device": device, "peak_bytes": peak}

    def make_input(self, request: Message) -> Message:
        with recording():
            return {"value": makers.make_input(request)}

    def check(self, request: Message) -> Message:
        check = find_function(load_code(request), request["function"])
        try:
            answer: Any = check(values.read(request["actual"]), values.read(request["expected"]))
        except AssertionError as error:
            return {"agrees": False, "why": " ".join(str(error).split())[:300]}
        if isinstance(answer, str):
            return {"agrees": False, "why": answer}
        return {"agrees": answer is None or bool(np.all(answer)), "why": ""}

    def measure_error(self, request: Message) -> Message:
        measure = find_function(load_code(request), request["function"])
        error = measure(values.read(request["actual"]), values.read(request["expected"]))
        if np.size(error) != 1 or np.asarray(error).dtype.kind not in "iuf":
            raise UsageError(f"it returned a {type(error).__name__}. Return one real number.")
        size = abs(float(np.asarray(error).item()))
        return {"error": size} if np.isfinite(size) else {}


def serve() -> None:
    channel = Channel()
    server = Server(channel)
    for request in channel:
        try:
            reply = getattr(server, request["op"])(request)
        except BaseException as error:  # sys.exit in the user's code is a failure like any other
            status = "skipped" if isinstance(error, UnavailableError) else "failed"
            reply = {"status": status, "reason": explain(error)}
        channel.send(reply)
