"""How far apart answers are that agree only under a tolerance that the user widened."""

from collections.abc import Iterable

from xbench.model.results import VariantResult
from xbench.units import two_digits

WIDENED_ERROR = "widened_error"  # the metric that only such a variant has


def accuracy_gap(variants: Iterable[VariantResult]) -> str | None:
    """The largest such relative error among them, in words."""
    error = max((variant.metrics.get(WIDENED_ERROR, 0) for variant in variants), default=0)
    if not error:
        return None
    if error >= 1:
        return f"{two_digits(error)}× their size"
    return f"{error:.1%}" if error >= 0.001 else f"{error:.1e} of their size"
