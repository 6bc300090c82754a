"""One worker process: requests with time-outs, and an end that leaves nothing behind."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
import tomllib
from dataclasses import dataclass
from typing import Any, Literal

import psutil
import tomli_w

from xbench.model.results import Status
from xbench.runtimes.crashes import ending, last_words, users_place

Message = dict[str, Any]

POLL_S = 0.05
STDERR_KEPT = 16_384
# Leads the worker's process group and ends it when the parent's end of a pipe closes, which
# happens however the parent dies.
GUARDIAN = ("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -9 0")


@dataclass(frozen=True)
class Launch:
    command: tuple[str, ...]
    environment: dict[str, str]
    codec: Literal["json", "toml"]


@dataclass(frozen=True)
class Limits:
    call_s: float
    compile_s: float
    memory_bytes: int


class WorkerError(Exception):
    """A request that the worker could not serve."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason


class Worker:
    def __init__(self, launch: Launch, limits: Limits) -> None:
        self.limits = limits
        self.alive = True
        self._codec = launch.codec
        self._received = self._stderr = b""
        their_input, self._requests = os.pipe()
        self._replies, their_output = os.pipe()
        quiet = subprocess.DEVNULL
        self._guardian = subprocess.Popen(
            GUARDIAN, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
        )
        try:
            self._process = subprocess.Popen(
                launch.command,
                env={**launch.environment, "XBENCH_CHANNEL": f"{their_input},{their_output}"},
                pass_fds=(their_input, their_output),
                stdin=quiet,
                stdout=quiet,
                stderr=subprocess.PIPE,
                process_group=self._guardian.pid,
            )
        except OSError as error:
            self._close()
            raise WorkerError("failed", f"cannot start {launch.command[0]}: {error}") from None
        finally:
            os.close(their_input)
            os.close(their_output)
        assert self._process.stderr is not None
        self._errors = self._process.stderr.fileno()
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)
        self.process = psutil.Process(self._process.pid)

    def send(self, op: str, **fields: Any) -> None:
        message = {"op": op, **{key: value for key, value in fields.items() if value is not None}}
        body = (json.dumps if self._codec == "json" else tomli_w.dumps)(message).encode()
        frame = memoryview(b"%d\n%s" % (len(body), body))
        with contextlib.suppress(BrokenPipeError):  # `receive` says how it died
            while frame and self.alive:
                frame = frame[os.write(self._requests, frame) :]

    def receive(self, *, calls: float = 1, compiling: bool = False) -> Message:
        """The next reply. Time that the worker spends compiling has a limit of its own."""
        left = {False: self.limits.call_s * calls, True: self.limits.compile_s}
        while True:
            start = time.monotonic()
            message = self._next_message(start + left[compiling], compiling)
            left[compiling] -= time.monotonic() - start
            if "compiling" not in message:
                break
            compiling = message["compiling"]
        if "status" in message:
            raise WorkerError(message["status"], message["reason"])
        return message

    def request(self, op: str, **fields: Any) -> Message:
        self.send(op, **fields)
        # Only these run the user's function on its own; the rest may load or compile.
        return self.receive(compiling=op not in ("call", "slice"), calls=2 if op == "slice" else 1)

    def _next_message(self, deadline: float, compiling: bool) -> Message:
        watch_at = time.monotonic() + POLL_S
        while (message := self._take_frame()) is None:
            if not self.alive:
                raise WorkerError("failed", "its process had already ended")
            self._read(POLL_S)
            if time.monotonic() >= watch_at and not self._has_frame():
                self._watch(deadline, compiling)
                watch_at = time.monotonic() + POLL_S
        return message

    def _read(self, wait_s: float) -> None:
        for descriptor, _ in self._poll.poll(1000 * wait_s):
            data = os.read(descriptor, 1 << 20)
            if not data:
                self._poll.unregister(descriptor)
            elif descriptor == self._replies:
                self._received += data
            else:
                self._stderr = (self._stderr + data)[-STDERR_KEPT:]

    def _has_frame(self) -> bool:
        header, newline, rest = self._received.partition(b"\n")
        return bool(newline) and len(rest) >= int(header)

    def _take_frame(self) -> Message | None:
        if not self._has_frame():
            return None
        header, _, rest = self._received.partition(b"\n")
        body, self._received = rest[: int(header)].decode(), rest[int(header) :]
        message: Message = json.loads(body) if self._codec == "json" else tomllib.loads(body)
        return message

    def _watch(self, deadline: float, compiling: bool) -> None:
        if (code := self._process.poll()) is not None:
            self._read(0)
            self.stop()
            raise WorkerError("failed", f"{ending(code)}{last_words(self._stderr)}")
        if self.resident_bytes() > self.limits.memory_bytes:
            self.stop()
            raise WorkerError(
                "failed",
                f"it ran out of memory: past the limit of {self.limits.memory_bytes >> 20:,} MB. "
                "Use a smaller size, or set XBENCH_MEMORY_LIMIT_MB.",
            )
        if time.monotonic() > deadline:
            self._stderr = b""
            self._ask_where()
            self.stop()
            doing, limit, flag = (
                ("loading or compiling", self.limits.compile_s, "--compile-timeout")
                if compiling
                else ("a call", self.limits.call_s, "--timeout")
            )
            place = users_place(self._stderr.decode(errors="replace"))
            where = f", at {place}" if place else ""
            raise WorkerError("timeout", f"{doing} took over {limit:g} s{where}. See {flag}.")

    def _ask_where(self) -> None:
        """Both runtimes print their stack on this signal."""
        self._process.send_signal(signal.SIGABRT if self._codec == "json" else signal.SIGTERM)
        deadline = time.monotonic() + 2
        while self._process.poll() is None and time.monotonic() < deadline:
            self._read(POLL_S)
        self._read(0)

    def resident_bytes(self) -> int:
        try:
            return self.process.memory_info().rss
        except psutil.Error:
            return 0

    def pin(self, cores: list[int]) -> None:
        """Hold every thread to `cores`; threads started later inherit that."""
        with contextlib.suppress(psutil.Error):
            for thread in (
                self.process.threads() if cores and hasattr(os, "sched_setaffinity") else ()
            ):
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(thread.id, cores)

    def stop(self) -> None:
        if not self.alive:
            return
        self.alive = False
        with contextlib.suppress(psutil.Error):
            for child in self.process.children(recursive=True):  # some leave the group
                with contextlib.suppress(psutil.Error):
                    child.kill()
        self._process.kill()
        self._close()
        self._process.wait()
        assert self._process.stderr is not None
        self._process.stderr.close()

    def _close(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guardian.pid, signal.SIGKILL)
        self._guardian.communicate()
        os.close(self._requests)
        os.close(self._replies)
