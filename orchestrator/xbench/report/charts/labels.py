"""The words that charts and pages use for cases, policies and results."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence

from xbench.model.cases import Scalar
from xbench.model.results import Comparison, VariantResult
from xbench.units import digits, plural

_VOIDING_FINDINGS = ("lazy-output", "no-work")

Axes = dict[str, str]


def script_json(value: object) -> str:
    """JSON that is safe inside a script element, which any literal `</script>` would end."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def scalar(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else str(value)


def ratio_text(ratio: float, interval: tuple[float, float] | None) -> str:
    span = f" ({digits(interval[0])}–{digits(interval[1])})" if interval else ""
    return f"{digits(ratio)}×{span}"


def why_no_ratio(variant: VariantResult) -> str | None:
    """The status or finding that keeps a variant's time from being compared, if any."""
    if variant.status != "ok":
        return variant.status
    for finding in variant.findings:
        if finding.code in _VOIDING_FINDINGS and (variant.ratio is None or not finding.accepted):
            return finding.code
    return None if variant.time_ns and 0 < variant.time_ns < math.inf else "no time"


def caveats(comparison: Comparison) -> tuple[str, ...]:
    """The labels that keep a comparison out of summaries."""
    if comparison.imported_from:
        return ("imported",)
    # A variant whose rivals all broke has no ratio to doubt, and their failure must be seen.
    statuses = [variant.status for variant in comparison.variants]
    survivor = statuses.count("ok") == 1 and not {"failed", "timeout"}.isdisjoint(statuses)
    applies = {
        "ad hoc": comparison.adhoc,
        "provisional": comparison.provisional,
        "unchecked": not comparison.checked and not survivor,
    }
    return tuple(label for label, holds in applies.items() if holds)


def pairs(values: Mapping[str, Scalar]) -> str:
    return ", ".join(f"{name}={scalar(value)}" for name, value in values.items())


def axes_of(comparison: Comparison) -> Axes:
    """Everything that places a comparison, as axis → words. Equal words mean the same place."""
    machine = comparison.machine
    return {
        "workload": comparison.workload,
        **{f"param:{name}": f"{name}={scalar(v)}" for name, v in comparison.params.items()},
        "mode": comparison.mode,
        "device": comparison.device,
        "dtype": comparison.dtype,
        "threads": plural(comparison.threads, "thread"),
        **{f"policy:{name}": f"{name}={scalar(v)}" for name, v in comparison.policies.items()},
        "baseline": f"against {comparison.baseline}",
        "machine": f"{machine.name} ({machine.machine_id})",
    }


def differences(places: Sequence[Axes]) -> list[str]:
    """For each place, the words that tell it from the others."""
    shared = _shared_axes(places)
    return [" · ".join(w for axis, w in place.items() if axis not in shared) for place in places]


def common_ground(places: Sequence[Axes]) -> str:
    """The parameters, mode, device, dtype and thread count that all the places share."""
    return " · ".join(
        words
        for axis, words in _shared_axes(places).items()
        if axis in ("mode", "device", "dtype", "threads") or axis.startswith("param:")
    )


def _shared_axes(places: Sequence[Axes]) -> Axes:
    if not places:
        return {}
    return {a: words for a, words in places[0].items() if all(p.get(a) == words for p in places)}
