"""Finds workloads and suites by name or path. A user's own hide built-in ones of the same name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from xbench.errors import XbenchError, suggest
from xbench.paths import data_root
from xbench.spec.files import read_toml
from xbench.spec.locations import displayed, existing_file, is_file
from xbench.spec.values import shown

_WORKLOAD_KEYS = ("variants", "extends")
_SUITE_KEYS = ("workloads",)
_NOT_WORKLOADS = {"Project", "JuliaProject", "Manifest", "LocalPreferences", "pyproject"}


def builtin_workloads(builtin_root: Path | None = None) -> dict[str, Path]:
    """Name → file. `builtin_root` stands in for the folder that holds the built-in workloads/."""
    return _by_name(_tree((builtin_root or data_root()) / "workloads"))


def own_workloads(folder: Path) -> dict[str, Path]:
    loose = [path for path in folder.glob("*.toml") if _has_any(path, *_WORKLOAD_KEYS)]
    # In a checkout ./workloads is the built-in folder, and must not hide another `builtin_root`.
    tree = [] if folder.resolve() == data_root() else _tree(folder / "workloads")
    return _by_name([*sorted(loose), *(path for path in tree if not _has_any(path, *_SUITE_KEYS))])


def workload_files(builtin_root: Path | None = None) -> dict[str, Path]:
    return builtin_workloads(builtin_root) | own_workloads(Path.cwd())


def workloads_for_suite(suite: Path, builtin_root: Path | None = None) -> dict[str, Path]:
    """A built-in suite means the built-in workloads. A user's looks beside itself first."""
    if any(
        suite.is_relative_to(root / "workloads") for root in (data_root(), builtin_root) if root
    ):
        return builtin_workloads(builtin_root)
    above = own_workloads(suite.parent.parent) if suite.parent.name == "suites" else {}
    return workload_files(builtin_root) | above | own_workloads(suite.parent)


def suite_files(builtin_root: Path | None = None) -> dict[str, Path]:
    here = Path.cwd()
    mixed = [*sorted(here.glob("*.toml")), *sorted(here.glob("workloads/*.toml"))]
    loose = [path for path in mixed if _has_any(path, *_SUITE_KEYS)]
    folders = [here / "suites", (builtin_root or data_root()) / "workloads" / "suites"]
    if here.resolve() != data_root():
        folders.insert(1, here / "workloads" / "suites")
    return _by_name([*loose, *(p for f in folders for p in sorted(f.glob("*.toml")))])


def find_workload(name: str, known: dict[str, Path], folder: Path) -> Path:
    if found := _find(name, known, folder, _SUITE_KEYS):
        return found
    if name in suite_files():
        raise XbenchError(f"'{name}' is a suite, not a workload. Use: xbench run {name}")
    raise XbenchError(
        f"there is no workload {shown(name)}. {suggest(name, known)} `xbench list` shows them all."
    )


def find_suite(name: str, builtin_root: Path | None = None) -> Path:
    known = suite_files(builtin_root)
    if found := _find(name, known, Path.cwd(), _WORKLOAD_KEYS):
        return found
    if name in workload_files(builtin_root):
        raise XbenchError(f"'{name}' is a workload, not a suite. Use: xbench compare {name}")
    raise XbenchError(
        f"there is no suite {shown(name)}. {suggest(name, known)} `xbench list` shows them all."
    )


def target_for(path: Path, known: dict[str, Path]) -> str:
    """What to type to get this workload from the current folder."""
    return path.stem if known.get(path.stem) == path else displayed(path)


def _find(
    name: str, known: dict[str, Path], folder: Path, other_kind: Sequence[str]
) -> Path | None:
    if name.lower().endswith(".toml") or "/" in name:
        return existing_file(name if name.lower().endswith(".toml") else f"{name}.toml", folder)
    beside = folder / f"{name}.toml"
    # A file of that name with a mistake in it must give its error, not yield to a built-in one.
    if is_file(beside) and not (name in known and _has_any(beside, *other_kind)):
        return beside
    return known.get(name)


def _tree(root: Path) -> list[Path]:
    def listed(path: Path) -> bool:
        parts = path.relative_to(root).parts
        hidden = any(part.startswith(("_", ".")) for part in parts)
        return not (hidden or "suites" in parts or path.stem in _NOT_WORKLOADS)

    return sorted(filter(listed, root.rglob("*.toml")), key=lambda path: (len(path.parts), path))


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if not path.name.startswith(("_", ".")) and is_file(path):
            found.setdefault(path.stem, path)
    return dict(sorted(found.items()))


def _has_any(path: Path, *keys: str) -> bool:
    """The current folder holds other tools' TOML files too."""
    try:
        return is_file(path) and not read_toml(path).keys().isdisjoint(keys)
    except XbenchError:
        return False
