"""The words for cases, policies and changes, which every view shares."""

from collections.abc import Mapping, Sequence

from xbench.model.cases import Case, Compile, Policies, Scalar
from xbench.model.results import Comparison
from xbench.units import plural, scientific

Axes = dict[str, str]  # axis → words. Equal words mean the same place.

STAGE = "stage"  # the label that names the stage which a comparison is of
WHOLE_RUN = "whole run"  # the label of the aside that times its pipeline

_USUAL_SETTINGS = ("forward", "cpu", "float64", "unknown")
_USUAL_POLICIES = {name: str(value) for name, value in (vars(Policies()) | vars(Compile())).items()}


def title_of(comparisons: Sequence[Comparison]) -> str:
    """The one workload, or the script whose timing sites they all are, or else their number."""
    workloads = {one.workload for one in comparisons}
    scripts = {name.rpartition(":")[0] or name for name in workloads}
    names = workloads if len(workloads) == 1 else scripts
    return names.pop() if len(names) == 1 else plural(len(workloads), "workload")


def case_label(case: Case | Comparison, *, full: bool = False) -> str:
    """The workload, its parameters, and its other settings: all if `full`, else the unusual."""
    words = [case.workload, *_assignments(case.params)]
    settings = [case.mode, case.device, *([case.dtype] if states_dtype(case) else [])]
    words += [word for word in settings if full or word not in _USUAL_SETTINGS]
    if full:
        words.append(plural(case.threads, "thread"))
    elif case.threads > 1:
        words.append(f"threads={case.threads}")
    if not getattr(case, "imported_from", None):
        words += _assignments(case.labels)
    return " ".join(words)


def states_dtype(case: Case | Comparison) -> bool:
    """The default says nothing of work on integers or text. One that was asked for is stated."""
    return case.mode != "script" and (case.uses_dtype or case.dtype != Case.dtype)


def params_label(params: Mapping[str, Scalar]) -> str:
    """Parameters as `--param` takes them."""
    return " ".join(_assignments(params))


def policies_label(policies: Mapping[str, Scalar]) -> str:
    """The policies and compile settings that are not the defaults."""
    unusual = {k: v for k, v in policies.items() if str(v) != _USUAL_POLICIES.get(k)}
    return ", ".join(_assignments(unusual))


def _assignments(values: Mapping[str, Scalar]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items()]


def scalar(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else str(value)


def pairs(values: Mapping[str, Scalar]) -> str:
    return ", ".join(f"{name}={scalar(value)}" for name, value in values.items())


def settings_of(case: Case | Comparison) -> Axes:
    """What a heading says of a case, after its workload."""
    error = case.at_error if isinstance(case, Comparison) else None
    return {
        **({STAGE: case.labels[STAGE]} if STAGE in case.labels else {}),
        **{f"param:{name}": f"{name}={scalar(value)}" for name, value in case.params.items()},
        "mode": case.mode,
        **({"dtype": case.dtype} if states_dtype(case) else {}),
        "device": case.device,
        "threads": plural(case.threads, "thread"),
        **({"error": f"at error {scientific(error)}"} if error else {}),
    }


def axes_of(comparison: Comparison) -> Axes:
    """Everything that places a comparison."""
    return {
        "workload": comparison.workload,
        **settings_of(comparison),
        **{f"policy:{name}": f"{name}={scalar(v)}" for name, v in comparison.policies.items()},
        "baseline": f"against {comparison.baseline}",
        "machine": f"{comparison.machine.name} ({comparison.machine.machine_id})",
    }


def differences(places: Sequence[Axes], between: str = " · ") -> list[str]:
    """For each place, the words that tell it from the others."""
    shared = _shared_axes(places)
    return [between.join(w for axis, w in place.items() if axis not in shared) for place in places]


def common_ground(places: Sequence[Axes]) -> str:
    """The parameters, mode, device, dtype and thread count that all the places share."""
    return " · ".join(
        words
        for axis, words in _shared_axes(places).items()
        if axis in ("mode", "device", "dtype", "threads", "error") or axis.startswith("param:")
    )


def _shared_axes(places: Sequence[Axes]) -> Axes:
    if not places:
        return {}
    return {a: words for a, words in places[0].items() if all(p.get(a) == words for p in places)}


def percent(ratio: float | None) -> str:
    """A new time over an old one, as a change."""
    if ratio is None:
        return ""
    if ratio >= 10:
        return f"{ratio:.0f}×" if ratio < 1e6 else "huge"
    return f"{ratio - 1:+.1%}" if abs(ratio - 1) < 0.1 else f"{ratio - 1:+.0%}"


def percent_range(interval: tuple[float, float] | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else ""
