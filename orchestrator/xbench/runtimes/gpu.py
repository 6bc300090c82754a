"""NVIDIA cards as the driver's own tool reports them; the parent loads no GPU library."""

import os
import subprocess
from functools import cache

STATE = {
    "gpu_driver": "driver_version",
    "gpu_clock_mhz": "clocks.sm",
    "gpu_memory_clock_mhz": "clocks.mem",
    "gpu_throttling": "clocks_throttle_reasons.active",
}


def _query(*fields: str) -> list[list[str]]:
    """A row for each card of the machine: its index, its UUID, and then the fields."""
    asked = ",".join(("index", "uuid", *fields))
    command = ["nvidia-smi", f"--query-gpu={asked}", "--format=csv,noheader,nounits"]
    try:
        text = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=20
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return [[cell.strip() for cell in line.split(",")] for line in text.splitlines() if "," in line]


def _visible(rows: list[list[str]]) -> list[list[str]]:
    """The fields of the cards that CUDA shows to this process, in CUDA's order."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        ids = [name.strip() for name in visible.split(",") if name.strip()]
        rows = [row for name in ids for row in rows if row[0] == name or row[1].startswith(name)]
    return [row[2:] for row in rows]


@cache
def _cards() -> list[list[str]]:
    return _query("name")


def installed_gpus() -> tuple[str, ...]:
    """Every card, since hiding one from a process does not make another machine."""
    return tuple(row[2] for row in _cards())


def usable_gpus() -> tuple[str, ...]:
    return tuple(row[0] for row in _visible(_cards()))


def gpu_index(device: str) -> int:
    return int(device.partition(":")[2] or 0)


def gpu_state(device: str) -> dict[str, str]:
    """Driver, clocks, and the bit mask of reasons for throttling, right now."""
    rows = _visible(_query(*STATE.values()))
    index = gpu_index(device)
    return dict(zip(STATE, rows[index], strict=False)) if index < len(rows) else {}
