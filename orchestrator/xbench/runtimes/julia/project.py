"""The Julia environment that holds xbench's packages: the user's own, or one in the cache."""

import os
import shutil
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

from xbench.errors import XbenchError
from xbench.messages import Say
from xbench.runtimes.julia.binary import JuliaBinary
from xbench.runtimes.julia.cache import julia_cache, setup_lock
from xbench.runtimes.julia.servers import UNREACHABLE, registry_url, why_unreachable
from xbench.runtimes.steps import run_step

JULIACALL = "0.9.34"  # as pyproject.toml pins it; PythonCall must be equal
DEFAULT_PACKAGES = {
    "PythonCall": JULIACALL,
    "BenchmarkTools": "1",
    "Libtask": "0.9",
    "Tullio": "0.3",
}
PROJECT_FILES = ("JuliaProject.toml", "Project.toml")

# Together if possible; else one by one, so that a package with no release for this Julia
# does not cost the others. An argument is NAME=VERSION, and the version may be empty.
ADD = r"""
import Pkg
function request(argument)
    name, version = String.(split(argument, '='))
    return isempty(version) ? Pkg.PackageSpec(; name) : Pkg.PackageSpec(; name, version)
end
function add(arguments)
    Pkg.add(request.(arguments))
    for (name, version) in split.(arguments, '=')
        bound = (count('.', version) == 2 ? "=" : "^") * version
        isempty(version) || Pkg.compat(String(name), bound)
    end
end
try
    add(ARGS)
catch
    for argument in ARGS
        try
            add([argument])
        catch error
            reason = first(split(sprint(showerror, error), '\n'))
            println("\nxbench\t", first(split(argument, '=')), '\t', reason)
        end
    end
end
try
    Pkg.instantiate()
    Pkg.precompile()
catch  # loading each package afterwards says which one is at fault
end
"""


def python_settings() -> dict[str, str]:
    """Keeps PythonCall from installing a Python of its own while it precompiles."""
    return {"JULIA_CONDAPKG_BACKEND": "Null", "JULIA_PYTHONCALL_EXE": sys.executable}


def prepared_project() -> Path | None:
    """The environment that XBENCH_JULIA_PROJECT names. xbench only reads it."""
    named = os.environ.get("XBENCH_JULIA_PROJECT")
    if not named:
        return None
    path = Path(os.path.expanduser(named)).absolute()  # noqa: PTH111
    folder = path.parent if path.name in PROJECT_FILES else path
    if project_file(folder) is None:
        raise XbenchError(
            f"XBENCH_JULIA_PROJECT names {named}, which holds no Project.toml. "
            "Point it at a Julia environment, or unset it and xbench makes its own."
        )
    return folder


def managed_project(julia: JuliaBinary) -> Path:
    """A manifest suits one series of Julia, and one juliacall."""
    series = ".".join(map(str, julia.series))
    return julia_cache() / "environments" / f"julia-{series}-juliacall-{JULIACALL}"


def project_file(folder: Path) -> Path | None:
    return next((folder / n for n in PROJECT_FILES if os.path.isfile(folder / n)), None)  # noqa: PTH113


def declared_packages(folder: Path) -> list[str]:
    file = project_file(folder)
    if file is None:
        return []
    try:
        return sorted(tomllib.loads(file.read_text(encoding="utf-8-sig")).get("deps", {}))
    except (OSError, ValueError, TypeError) as error:
        raise XbenchError(f"Can't read {file}: {error}. Fix it, or remove it.") from error


def add_packages(julia: JuliaBinary, wanted: Mapping[str, str], say: Say) -> dict[str, str]:
    """Adds packages (name → version, or "") to the managed environment; says why any were not."""
    if reason := why_unreachable(registry_url()):
        return dict.fromkeys(wanted, f"{UNREACHABLE} ({reason})")
    project = managed_project(julia)
    with setup_lock(say):
        say(f"Installing Julia packages, which takes some minutes: {', '.join(wanted)}")
        # Pkg works on a copy, so that an interruption leaves the environment as it was.
        draft = project.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        project.mkdir(parents=True, exist_ok=True)
        shutil.copytree(project, draft)
        try:
            failures = _run_pkg(julia, draft, wanted, say)
            if len(failures) < len(wanted):
                for name in ("Manifest.toml", "Project.toml"):
                    (draft / name).replace(project / name)
            return failures
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _run_pkg(
    julia: JuliaBinary, draft: Path, wanted: Mapping[str, str], say: Say
) -> dict[str, str]:
    def relay(line: str) -> None:
        if line.startswith(("Install", "Download", "Precompiling")) or "✓" in line:
            say(f"  {line}")

    requests = [f"{name}={version}" for name, version in wanted.items()]
    step = run_step(
        [julia.executable, "--startup-file=no", f"--project={draft}", "-e", ADD, *requests],
        env={**python_settings(), "JULIA_LOAD_PATH": "@:@stdlib", "JULIA_PKG_PRECOMPILE_AUTO": "0"},
        on_line=relay,
        say=say,
    )
    reasons = (
        {row[0]: row[1] for row in step.rows} if step.ok else dict.fromkeys(wanted, step.cause)
    )
    return {name: f"installing it failed ({why.rstrip('.:')})" for name, why in reasons.items()}
