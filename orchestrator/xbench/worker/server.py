"""Answers the parent's requests, one at a time. docs/architecture.md describes them."""

from __future__ import annotations

import resource
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from . import audit, frameworks, policies, values
from .channel import Channel, Message
from .counters import Counters
from .frameworks.framework import Framework
from .from_python import load_julia
from .job import Job
from .loading import UnavailableError, explain, find_function, load_code, require
from .timing import time_slice


class Server:
    settings: Message
    code: Message
    module: ModuleType
    framework: Framework
    job: Job

    def __init__(self, channel: Channel) -> None:
        self.counters = Counters(lambda compiling: channel.send({"compiling": compiling}))

    def configure(self, request: Message) -> Message:
        self.settings = request
        return {"boot_cpu_ns": time.process_time_ns()}

    def load(self, request: Message) -> Message:
        start = time.process_time_ns()
        self.code = request
        declared = frameworks.declared(request.get("framework", "native"))
        if request.get("from_python"):
            self.module = load_julia(request)
        else:
            require([*request.get("requires", []), declared.package])
            self.module = load_code(request)
        self.framework = declared.open(self.settings["device"], self.settings["tf32"])
        self.framework.synchronize = getattr(
            self.module, "xbench_synchronize", self.framework.synchronize
        )
        return {"load_cpu_ns": time.process_time_ns() - start}

    def bind(self, request: Message) -> Message:
        self.release(request)
        policies.apply(self.settings, gradients=request.get("mode") == "gradient")
        if self.code.get("from_python"):
            request = {key: value for key, value in request.items() if key != "prepare"}
            request["function"] = "call"
        self.counters.watch_compilers()
        self.job = Job(self.module, self.framework, request)
        self.counters.watch_compilers()
        return {
            "transfer_ns": self.job.transfer_ns,
            "waits": self.framework.synchronize is not None,
        }

    def release(self, request: Message) -> Message:
        vars(self).pop("job", None)
        return {}

    def call(self, request: Message) -> Message:
        job = self.job
        if "inputs" in request:
            job.replace_inputs(request["inputs"])
        job.framework.drain()
        compiled, start = self.counters.compile_ns, time.perf_counter_ns()
        result = job.function(*job.arguments)
        job.framework.drain()
        reply: Message = {
            "wall_ns": time.perf_counter_ns() - start,
            "compile_ns": self.counters.compile_ns - compiled,
        }
        self.counters.watch_compilers()  # a call may import them
        reply["changed"] = changed = job.changed_inputs()
        if job.output is not None:
            result = job.inputs[job.output]
        if lazy := audit.laziness(result, job, changed):
            reply["lazy"] = lazy
        if "save" in request:
            reply["output"] = values.write(result, request["save"])
        if changed:
            job.keep_inputs_fresh()
        return reply

    def slice(self, request: Message) -> Message:
        return time_slice(self.job, self.counters, request)

    def collect(self, request: Message) -> Message:
        policies.collect(request["full"])
        return {}

    def settle(self, request: Message) -> Message:
        policies.collect(full=True)
        return {}

    def inspect(self, request: Message) -> Message:
        return audit.inspect_call(self.job)

    def dispatch(self, request: Message) -> Message:
        return {"sites": []}  # every Python call is dispatched at run time, and is meant to be

    def flush_subnormals(self, request: Message) -> Message:
        return {"supported": policies.flush_subnormals(request["on"])}

    def describe(self, request: Message) -> Message:
        described = policies.describe(self.settings, self.framework)
        host = {"host": "juliacall"} if self.code.get("from_python") else {}
        device = self.framework.describe_device()
        return {**described, **host, "device": device, "peak_bytes": _peak_bytes()}

    def make_input(self, request: Message) -> Message:
        make = find_function(load_code(request), request["function"])
        rng = np.random.default_rng(request["seed"])
        made = make(rng, np.dtype(request["dtype"]), **request["params"])
        return {"value": values.write(made, request["save"])}

    def check(self, request: Message) -> Message:
        check = find_function(load_code(request), request["function"])
        try:
            answer: Any = check(values.read(request["actual"]), values.read(request["expected"]))
        except AssertionError as error:
            return {"agrees": False, "why": " ".join(str(error).split())[:300]}
        if isinstance(answer, str):
            return {"agrees": False, "why": answer}
        return {"agrees": answer is None or bool(np.all(answer)), "why": ""}


def _peak_bytes() -> int:
    """The most memory the process has held. Linux's rusage would count the parent's too."""
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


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
