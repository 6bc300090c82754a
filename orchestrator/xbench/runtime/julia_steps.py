"""Running one step of set-up as a process that can't outlive xbench."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MARK = "xbench\t"  # starts the lines that a step prints for xbench, among its other output
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Step:
    ok: bool
    rows: list[list[str]]
    log: list[str]

    @property
    def cause(self) -> str:
        """The one line that best says why the step failed."""
        full = [line for line in self.log if "no space left" in line.lower()]
        errors = [line for line in self.log if line.startswith("ERROR")]
        lines = full or errors or self.log[-1:] or ["it gave no reason"]
        return lines[0].removeprefix("ERROR: ").removeprefix("LoadError: ").rstrip(".:")[:300]


def run_step(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    limit_s: float = 3600,
    on_line: Callable[[str], None] | None = None,
) -> Step:
    # The guard leads the step's process group, and kills it when our end of the pipe closes.
    guard = subprocess.Popen(
        ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
    )
    assert guard.stdin is not None
    timer = threading.Timer(limit_s, guard.stdin.close)
    timer.daemon = True
    with guard:
        try:
            process = subprocess.Popen(
                command,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                process_group=guard.pid,
            )
        except OSError as error:
            return Step(False, [], [error.strerror or str(error)])
        with process:
            try:
                timer.start()
                step = _follow(process, on_line)
                late = guard.stdin.closed
            finally:
                timer.cancel()
                guard.stdin.close()
    return Step(False, step.rows, [f"it had not finished after {limit_s:g} s"]) if late else step


def _follow(process: subprocess.Popen[str], on_line: Callable[[str], None] | None) -> Step:
    assert process.stdout is not None
    rows, log = [], []
    for raw in process.stdout:
        if raw.startswith(MARK):
            rows.append(raw.rstrip("\n").split("\t")[1:])
        elif line := ESCAPES.sub("", raw).strip():
            log.append(line)
            if on_line:
                on_line(line)
    if process.wait() < 0:
        log.append(f"it was ended by a signal: {signal.strsignal(-process.returncode)}")
    return Step(process.returncode == 0, rows, log)
