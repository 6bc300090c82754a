"""A script that prints the id and kind that xbench gives a computer with fixed facts."""

import json
from pathlib import Path
from unittest.mock import patch

import psutil

from xbench.runtimes.machine import this_machine

READ_TEXT = Path.read_text


def read_text(path, *arguments, **options):
    if path == Path("/proc/cpuinfo"):
        return "processor\t: 0\nmodel name\t: Fixed CPU @ 3.00GHz\n"
    return READ_TEXT(path, *arguments, **options)


if __name__ == "__main__":
    memory = psutil.virtual_memory()._replace(total=67_300_000_000)
    with (
        patch("platform.node", return_value="desk"),
        patch("platform.system", return_value="Linux"),
        patch("platform.machine", return_value="x86_64"),
        patch("os.cpu_count", return_value=16),
        patch("psutil.virtual_memory", return_value=memory),
        patch.object(Path, "read_text", read_text),
    ):
        machine = this_machine()
    print(json.dumps({"machine_id": machine.machine_id, "kind": machine.kind}))
