"""Short names for cases and changes."""

from xbench.model.cases import Case
from xbench.model.results import Comparison

_USUAL = ("forward", "cpu", "float64", "unknown")


def case_label(case: Case | Comparison) -> str:
    """The workload, its parameters, and whichever other settings are not the usual ones."""
    words = [case.workload, *(f"{name}={value}" for name, value in case.params.items())]
    words += [word for word in (case.mode, case.device, case.dtype) if word not in _USUAL]
    if case.threads > 1:
        words.append(f"threads={case.threads}")
    if not getattr(case, "imported_from", None):
        words += [f"{name}={value}" for name, value in case.labels.items()]
    return " ".join(words)


def percent(ratio: float | None) -> str:
    """A new time over an old one, as a change."""
    if ratio is None:
        return ""
    if ratio >= 10:
        return f"{ratio:.0f}×" if ratio < 1e6 else "huge"
    return f"{ratio - 1:+.1%}" if abs(ratio - 1) < 0.1 else f"{ratio - 1:+.0%}"


def percent_range(interval: tuple[float, float] | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else ""
