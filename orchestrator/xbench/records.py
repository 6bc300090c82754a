"""The classes of a result, under the module name that they were released with."""

from xbench.model.results import Comparison, Finding, Machine, Run, Slice, Source, VariantResult

__all__ = ["Comparison", "Finding", "Machine", "Run", "Slice", "Source", "VariantResult"]
