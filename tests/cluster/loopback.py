"""A real Dask scheduler and real workers, each a process, all on 127.0.0.1."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(condition, what, limit_s=120):
    deadline = time.monotonic() + limit_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited {limit_s} s for {what}"
        time.sleep(0.05)
    return found


class Loopback:
    def __init__(self, folder, *flags, env=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.processes = folder, []
        self._file = folder / "scheduler.json"
        flags = (*LOCAL, "--port", "0", "--scheduler-file", self._file, *flags)
        self.scheduler = self.start("-m", "distributed.cli.dask_scheduler", *flags, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)

    @property
    def address(self):
        def written():
            with suppress(OSError, ValueError):
                return json.loads(self._file.read_text())["address"]

        return until(written, "the scheduler")

    def worker(self, *flags, env=None):
        flags = (*LOCAL, "--nthreads", "1", "--local-directory", self.folder, *flags)
        return self.start("-m", "distributed.cli.dask_worker", self.address, *flags, env=env)

    def joined(self, *workers):
        for worker in workers:
            until(lambda w=worker: "Registered to" in w.log.read_text(), "a worker to join")

    def start(self, *arguments, env=None, cwd=None):
        """Standard error goes to the file `.log`, and standard output to `.out`."""
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as errors, log.with_suffix(".out").open("w") as output:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                env={name: str(value) for name, value in {**os.environ, **(env or {})}.items()},
                cwd=cwd or self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        process.log, process.out = log, log.with_suffix(".out")
        self.processes.append(process)
        return process

    def kill(self, process):
        """With its nanny's child, as a power cut would."""
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
