"""What really works: which packages load, whether juliacall starts, and XBench's compiled code."""

import os
import sys
import tomllib
from collections.abc import Collection
from pathlib import Path

from xbench.errors import XbenchError
from xbench.messages import Say
from xbench.paths import data_root
from xbench.runtimes.julia.binary import JuliaBinary
from xbench.runtimes.julia.cache import Answer, Memo, depot_key, stamp
from xbench.runtimes.julia.environment_files import environment_files
from xbench.runtimes.julia.hosting import hosting_path, juliacall_settings
from xbench.runtimes.julia.project import (
    declared_packages,
    depot_packages,
    installed_folders,
    python_settings,
)
from xbench.runtimes.setup_step import run_step

# PythonCall is only located here: it is tried from inside Python, where it will run.
LOAD = r"""
for name in ARGS
    try
        id = Base.identify_package(name)
        name == "PythonCall" || Base.require(id)
        source = Base.locate_package(id)
        source === nothing && error("it is declared but not installed")
        version = Base.get_pkgversion_from_path(dirname(dirname(source)))
        println(join(["\nxbench", name, "ok", something(version, VERSION), source], '\t'))
    catch error
        reason = first(split(sprint(showerror, error), '\n'))
        println(join(["\nxbench", name, "failed", replace(reason, '\t' => ' '), ""], '\t'))
    end
end
"""


def probe_packages(julia: JuliaBinary, project: Path, say: Say, *, afresh: bool) -> Answer:
    """`packages` (name → version), `broken` (name → why), `juliacall_missing` and `pythoncall`."""
    files = environment_files(project)
    key = (julia, stamp(julia.library), [(file, stamp(file)) for file in files], depot_key())
    memo = Memo("loads", *key, sys.executable)
    return memo.recall(lambda: _probe(julia, project, say), say, afresh=afresh)


def precompile(
    julia: JuliaBinary, project: Path | None, usable: Collection[str], say: Say, *, afresh: bool
) -> None:
    """Compiles XBench and its extensions now, so that no worker spends its time-out on that."""
    package = data_root() / "julia"
    if not (package / "Project.toml").is_file():
        return

    def work() -> tuple[Answer, list[Path]]:
        say("Compiling xbench's Julia worker")
        step = run_step(
            [julia.executable, "--startup-file=no", "-e", _using(package, usable)],
            env=stacked(project, package),
            say=say,
        )
        if not step.ok:
            raise XbenchError(
                f"Julia could not compile xbench's worker: {step.cause}. Julia keeps compiled code "
                "in ~/.julia, or in JULIA_DEPOT_PATH: check that it is writable and has room."
            )
        if "PythonCall" in usable and "BenchmarkTools" in usable:  # workers do without, if it fails
            run_step(
                [julia.executable, "--startup-file=no", "-e", _using(package / "hosted", usable)],
                env=stacked(project, package, *hosting_path()),
                say=say,
            )
        return {}, []

    sources = [package / "Project.toml", package / "hosted" / "Project.toml"]
    sources += [
        file for part in ("src", "ext", "hosted") for file in package.glob(f"{part}/**/*.jl")
    ]
    files = sorted([*sources, *(project.glob("*.toml") if project else ())])
    key = (julia, stamp(julia.library), [(file, stamp(file)) for file in files], depot_key())
    Memo("compiled", *key, sys.executable if "PythonCall" in usable else "").recall(
        work, say, afresh=afresh
    )


def _using(package: Path, usable: Collection[str]) -> str:
    """Code that loads a package with each of its extensions that can be loaded."""
    declared = tomllib.loads((package / "Project.toml").read_text("utf-8"))
    optional = [name for name in declared.get("weakdeps", {}) if name in usable]
    return f"using {', '.join([declared['name'], *optional])}"


def stacked(*stack: Path | None) -> dict[str, str]:
    """Settings under which Julia sees these environments and the standard library alone."""
    load_path = os.pathsep.join([*(str(folder) for folder in stack if folder), "@stdlib"])
    return {**python_settings(), "JULIA_LOAD_PATH": load_path}


def _probe(julia: JuliaBinary, project: Path, say: Say) -> tuple[Answer, list[Path]]:
    names = declared_packages(project)
    say(f"Checking the Julia packages in {project}")
    rows = _load(julia, project, names, say)
    packages = {name: text for name, outcome, text, _ in rows if outcome == "ok"}
    broken = {name: text.rstrip(".:") for name, outcome, text, _ in rows if outcome != "ok"}
    pythoncall = next((source for name, *_, source in rows if name == "PythonCall"), "")
    missing = _why_no_juliacall(julia, project, Path(pythoncall)) if pythoncall else None
    if missing:
        del packages["PythonCall"]
    answer = {
        "packages": packages,
        "broken": broken,
        "juliacall_missing": missing,
        "pythoncall": pythoncall,
    }
    watched = [Path(source) for *_, source in rows if source] + installed_folders(project)
    return answer, [*watched, *(_download_folders() if broken or missing else ())]


def _download_folders() -> list[Path]:
    """What Pkg.instantiate changes. It can repair a package without touching the manifest."""
    packages = depot_packages()
    return [packages, *packages.glob("*"), packages.with_name("artifacts")]


def _load(julia: JuliaBinary, project: Path, names: list[str], say: Say) -> list[list[str]]:
    """A row for each name. A package that takes Julia down costs only itself."""
    rows: list[list[str]] = []
    while rest := names[len(rows) :]:
        step = run_step(
            [julia.executable, "--startup-file=no", "-e", LOAD, *rest],
            env=stacked(project),
            say=say,
        )
        rows += step.rows
        if len(step.rows) < len(rest):
            rows.append([names[len(rows)], "failed", f"Julia stopped: {step.cause}", ""])
    return rows


def _why_no_juliacall(julia: JuliaBinary, project: Path, pythoncall: Path) -> str | None:
    hosted = stacked(project, *hosting_path()) | juliacall_settings(julia, project, pythoncall, {})
    started = run_step([sys.executable, "-P", "-c", "import juliacall"], env=hosted)
    return None if started.ok else f"juliacall does not start ({started.cause})"
