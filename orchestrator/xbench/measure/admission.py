"""Whether this machine can run a case at all, decided before anything is allocated."""

import shutil

from xbench.measure.inputs import input_bytes
from xbench.paths import cache_dir
from xbench.records import Machine
from xbench.runtime.gpu import gpu_index
from xbench.runtime.machine import free_memory_bytes, this_machine, usable_cores
from xbench.spec.model import Case, DeviceSpec
from xbench.units import plural, size

COPIES_IN_A_WORKER = 3  # the input, an output as large, and the copy that shows if it was changed


def obstacle(case: Case) -> str | None:
    """Why the case must be skipped here, with the fix."""
    cores = len(usable_cores())
    return case.skip_reason or mismatch(case, this_machine(), cores) or _shortage(case)


def mismatch(case: Case, machine: Machine, cores: int) -> str | None:
    if case.threads > cores:
        return f"it asks for {case.threads} threads, and the machine has {plural(cores, 'core')}."
    if case.device != "cpu" and not machine.gpus:
        return "there is no CUDA device: nvidia-smi is missing or lists no card. Use --device cpu."
    if case.device != "cpu" and gpu_index(case.device) >= len(machine.gpus):
        return f"there is no {case.device}: the machine has {plural(len(machine.gpus), 'card')}."
    return _spec_mismatch(case.device_spec, machine, cores)


def _spec_mismatch(spec: DeviceSpec, machine: Machine, cores: int) -> str | None:
    for kind, wanted, found in (
        ("CPU", spec.cpu, machine.cpu),
        ("GPU", spec.gpu, ", ".join(machine.gpus)),
        ("architecture", spec.arch, machine.arch),
    ):
        if wanted and wanted.casefold() not in found.casefold():
            return f"it asks for the {kind} '{wanted}', and the machine has {found or 'none'}."
    if cores < spec.min_cores:
        return f"it asks for {spec.min_cores} cores, and the machine has {cores}."
    if machine.memory_bytes < spec.min_memory_bytes:
        has = size(machine.memory_bytes)
        return f"it asks for {size(spec.min_memory_bytes)} of memory, and the machine has {has}."
    return None


def _shortage(case: Case) -> str | None:
    inputs, workers = input_bytes(case), len(case.variants)
    existing = next(folder for folder in (cache_dir(), *cache_dir().parents) if folder.exists())
    for what, needed, free in (
        ("memory", inputs * COPIES_IN_A_WORKER * workers, free_memory_bytes()),
        (f"disk in {cache_dir()}", inputs * (workers + 3), shutil.disk_usage(existing).free),
    ):
        if needed > free:
            return (
                f"inputs of {size(inputs)} for {plural(workers, 'variant')} need about "
                f"{size(needed)} of {what}, and {size(free)} is free. Use a smaller size."
            )
    return None
