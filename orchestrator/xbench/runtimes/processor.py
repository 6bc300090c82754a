"""The processor: its name, and which of its cores to measure on."""

import contextlib
import subprocess
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

CoreKind = Literal["performance", "efficiency"]

ROOT = Path("/")
CPUS = "sys/devices/system/cpu"
# Of the fastest core's. Cores of one design differ by under a tenth, where some are favoured.
PERFORMANCE_SHARE = 0.85


def _read(path: str) -> str:
    try:
        return (ROOT / path).read_text()
    except OSError:
        return ""


def cpu_name() -> str | None:
    """Machine ids are made from it, so it must not depend on the tools that are installed."""
    blocks = [_fields(block) for block in _read("proc/cpuinfo").split("\n\n")]
    if designs := Counter(_arm_design(block) for block in blocks if "CPU part" in block):
        counted = (f"{count} × {design}" for design, count in sorted(designs.items()))
        return " + ".join(counted if len(designs) > 1 else designs)
    for key in ("model name", "cpu", "uarch"):  # on x86, POWER and RISC-V
        for block in blocks:
            if key in block:
                return block[key]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        query = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()
    return None


def _fields(block: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in block.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _arm_design(fields: dict[str, str]) -> str:
    """An ARM core has no name, but the numbers of its maker, design and revision."""
    name = f"ARM implementer {fields.get('CPU implementer')} part {fields['CPU part']}"
    if fields["CPU part"] == "0x000":  # a virtual machine on a Mac hides it
        return f"{name} features {zlib.crc32(fields.get('Features', '').encode()):08x}"
    variant = fields.get("CPU variant", "0").removeprefix("0x")
    return f"{name} r{variant}p{fields.get('CPU revision', '0')}"


def parse_cores(text: str) -> list[int]:
    """Linux's lists, such as `0-3,8`."""
    ranges = (part.partition("-") for part in text.strip().split(",") if part)
    return [core for low, _, high in ranges for core in range(int(low), int(high or low) + 1)]


def _speeds() -> dict[int, float]:
    """Each core's share of the fastest's speed, by the first measure that tells them apart."""
    online = parse_cores(_read(f"{CPUS}/online"))
    for measure in ("cpu_capacity", "cpufreq/cpuinfo_max_freq"):
        figures = {core: int(_read(f"{CPUS}/cpu{core}/{measure}") or 0) for core in online}
        if all(figures.values()) and len(set(figures.values())) > 1:
            fastest = max(figures.values())
            return {core: figure / fastest for core, figure in figures.items()}
    return {}


def core_kinds() -> dict[int, CoreKind]:
    """Empty where all cores are alike."""
    if fast := parse_cores(_read("sys/devices/cpu_core/cpus")):  # Intel's own word for it
        others = (_read(f"sys/devices/{name}/cpus") for name in ("cpu_atom", "cpu_lowpower"))
        slow = [core for listed in others for core in parse_cores(listed)]
    else:
        speeds = _speeds()
        fast = [core for core, share in speeds.items() if share >= PERFORMANCE_SHARE]
        slow = [core for core in speeds if core not in fast]
    if not slow:
        return {}
    return {core: "performance" if core in fast else "efficiency" for core in (*fast, *slow)}


def kind_of(cores: Iterable[int]) -> str | None:
    """`performance`, `efficiency` or `mixed`; None where all cores are alike."""
    kinds = core_kinds()
    found = {kinds[core] for core in cores if core in kinds}
    return "mixed" if len(found) > 1 else next(iter(found), None)


def best_first(usable: Sequence[int]) -> list[int]:
    """One thread of each physical core before any second, and performance cores before others.
    Among equals the last come first, as the first takes most interrupts."""
    kinds = core_kinds()
    speeds = _speeds() if kinds else {}

    def rank(core: int) -> tuple[int, bool, float, int]:
        siblings = parse_cores(_read(f"{CPUS}/cpu{core}/topology/thread_siblings_list"))
        turn = sum(sibling < core and sibling in usable for sibling in siblings)
        slow = kinds.get(core) != "performance"
        return turn, slow, -speeds.get(core, 0) * slow, -core

    return sorted(usable, key=rank)
