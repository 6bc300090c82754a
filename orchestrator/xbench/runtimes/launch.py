"""The command and environment that start a variant's worker under a case's policies."""

import os
import sys
import sysconfig
import tomllib
from dataclasses import dataclass
from pathlib import Path

import threadpoolctl

from xbench.model.cases import Case, Variant
from xbench.paths import PACKAGE, data_root
from xbench.runtimes.julia.install import JuliaInstall
from xbench.runtimes.process import Launch, Message, WorkerError

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "JULIA_NUM_GC_THREADS",
)
# Idle pools spin for well under a millisecond: long enough to span two calls, and short enough
# to be asleep when a rival's slice starts.
QUIET_POOLS = {
    "OPENBLAS_THREAD_TIMEOUT": "20",
    "GOMP_SPINCOUNT": "10000",
    "KMP_BLOCKTIME": "1",
    "JULIA_THREAD_SLEEP_THRESHOLD": "300000",
}
# glibc moves its thresholds as blocks are freed. Fixed, it takes all blocks from the heap and
# keeps them, so earlier allocations cannot change what a later one costs.
FIXED_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}
BALLAST_BYTES = 96 << 20
BALLAST_JITTER_BYTES = 16 << 20


@dataclass(frozen=True)
class Start:
    """How to start a worker, and what to tell it first."""

    launch: Launch
    settings: Message
    note: str | None = None


def plan_start(case: Case, variant: Variant, julia: JuliaInstall | None, jitter: float) -> Start:
    """`jitter`, from 0 to 1, varies the ballast so that fresh processes don't collect in step."""
    fixed = case.policies.allocator == "fixed"
    environment = _environment(case)
    settings: Message = {
        "threads": case.threads,
        "gc": case.policies.gc,
        "device": case.device,
        "tf32": case.policies.tf32,
        "ballast_bytes": fixed * (BALLAST_BYTES + int(jitter * BALLAST_JITTER_BYTES)),
        "threadpoolctl": threadpoolctl.__file__,
    }
    if variant.language == "python":
        return Start(python_launch(variant.python, environment), settings)
    assert julia is not None
    environment |= _julia_environment(case, variant, julia)
    obstacle = _juliacall_obstacle(case, variant, julia)
    if obstacle and (variant.from_python or case.policies.julia_host == "juliacall"):
        raise WorkerError("skipped", f"it needs juliacall: {obstacle}")
    if variant.from_python:
        environment |= _juliacall_environment(case, julia)
        return Start(python_launch(Path(sys.executable), environment, juliacall=True), settings)
    if obstacle or case.policies.julia_host == "plain":
        note = f"Julia ran in plain julia, timed by a standard-library loop: {obstacle}"
        asked = case.policies.julia_host == "plain"
        return Start(_plain_launch(case, julia, environment), settings, None if asked else note)
    script = str(PACKAGE / "worker" / "host_julia.py")
    command = (sys.executable, "-P", script, _serve("juliacall"))
    timer = "benchmarktools" if "BenchmarkTools" in julia.packages else "loop"
    launch = Launch(command, environment | _juliacall_environment(case, julia), "toml")
    return Start(launch, {**settings, "timer": timer})


def python_launch(
    chosen: Path | None, environment: dict[str, str], juliacall: bool = False
) -> Launch:
    active = os.environ.get("VIRTUAL_ENV")
    default = Path(active, "bin", "python") if active else Path(sys.executable)
    python = chosen or (default if default.exists() else Path(sys.executable))
    command = (
        str(python),
        "-B",
        str(PACKAGE / "worker" / "boot.py"),
        sysconfig.get_path("platlib"),
    )
    facts = {"XBENCH_PYTHON_TAG": sys.implementation.cache_tag or ""}
    return Launch(command, environment | facts | {"XBENCH_JULIACALL": "1" * juliacall}, "json")


def _environment(case: Case) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MALLOC_", "PYTHON_JULIACALL_", "OMP_WAIT_POLICY"))
    }
    return {
        **inherited,
        **dict.fromkeys(THREAD_VARIABLES, str(case.threads)),
        **QUIET_POOLS,
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # as nvidia-smi numbers them
        **(FIXED_ALLOCATOR if case.policies.allocator == "fixed" else {}),
    }


def _julia_environment(case: Case, variant: Variant, julia: JuliaInstall) -> dict[str, str]:
    projects = (variant.julia_project, julia.project, data_root() / "julia")
    recent = tuple(map(int, julia.version.split(".")[:2])) >= (1, 12)
    return {
        "JULIA_LOAD_PATH": os.pathsep.join([*(str(p) for p in projects if p), "@stdlib"]),
        # From 1.12 on, Julia adds an interactive thread unless told not to.
        "JULIA_NUM_THREADS": f"{case.threads},0" if recent else str(case.threads),
        "JULIA_CUDA_GC_EARLY": "false",
        "JULIA_CONDAPKG_BACKEND": "Null",
    }


def _juliacall_obstacle(case: Case, variant: Variant, julia: JuliaInstall) -> str | None:
    if julia.juliacall_missing:
        return julia.juliacall_missing
    if case.compile.julia_cpu_target not in (None, "native"):
        return "juliacall cannot set a CPU target."
    theirs = _pythoncall_version(variant.julia_project)
    if theirs not in (None, julia.packages.get("PythonCall")):
        return f"your project's PythonCall {theirs} does not match xbench's juliacall."
    return None


def _pythoncall_version(project: Path | None) -> str | None:
    for manifest in project.glob("*Manifest*.toml") if project else ():
        try:
            return str(tomllib.loads(manifest.read_text())["deps"]["PythonCall"][0]["version"])
        except (OSError, ValueError, LookupError):
            continue
    return None


def _compiler_options(case: Case) -> dict[str, str]:
    options = {
        "optimize": case.compile.julia_optimize,
        "check-bounds": case.compile.julia_check_bounds,
        "startup-file": "no",
    }
    return {name: str(value) for name, value in options.items() if value is not None}


def _juliacall_environment(case: Case, julia: JuliaInstall) -> dict[str, str]:
    options = {
        **_compiler_options(case),
        "exe": str(julia.executable),
        "project": str(julia.project),
        "handle-signals": "yes",  # without it, Julia's threads crash
    }
    return {f"PYTHON_JULIACALL_{k.upper().replace('-', '_')}": v for k, v in options.items()}


def _plain_launch(case: Case, julia: JuliaInstall, environment: dict[str, str]) -> Launch:
    options = _compiler_options(case)
    if case.compile.julia_cpu_target:
        options["cpu-target"] = case.compile.julia_cpu_target
    flags = [f"--{name}={value}" for name, value in options.items()]
    return Launch((str(julia.executable), *flags, "-e", _serve("plain")), environment, "toml")


def _serve(host: str) -> str:
    serve = f'Base.invokelatest(Base.require(Main, :XBench).serve, "{host}")'
    return f"try {serve} catch error; showerror(stderr, error); exit(1) end"
