"""The classes of a result, under the module name that they were released with."""

from xbench.model.explanations import Cause, ProfileLine
from xbench.model.results import Comparison, Finding, Machine, Run, Slice, Source, VariantResult

__all__ = [
    "Cause",
    "Comparison",
    "Finding",
    "Machine",
    "ProfileLine",
    "Run",
    "Slice",
    "Source",
    "VariantResult",
]
