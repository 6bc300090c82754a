"""Old against new: paired ratios, at a confidence corrected for how many there are."""

from collections.abc import Sequence

from xbench.analysis.statistics import log_interval, paired_ratios
from xbench.model.labels import case_label
from xbench.model.regressions import Judged, Outcome, Pair
from xbench.model.results import Comparison, VariantResult

FAMILY_ERROR = 0.05


def corrected_confidence(tests: int) -> float:
    """Bonferroni's, which holds however the tests depend on each other."""
    return 1 - FAMILY_ERROR / max(tests, 1)


def judge_all(pairs: Sequence[Pair], results: Sequence[Comparison | None]) -> list[Judged]:
    tests = sum(len(_ratios(result)) > 1 for result in results)
    confidence = corrected_confidence(tests)
    return [_judge(*both, confidence) for both in zip(pairs, results, strict=True)]


def _ratios(result: Comparison | None) -> list[float]:
    # A side has no ratio if it failed, or if a finding says that its time means nothing.
    if not result or result.provisional or sum(v.ratio is not None for v in result.variants) < 2:
        return []
    return paired_ratios(*(variant.replicate_times_ns for variant in result.variants))


def _judge(pair: Pair, result: Comparison | None, confidence: float) -> Judged:
    names = (case_label(pair.case), pair.case.workload, pair.case.variants[0].name)
    if result is None:
        return Judged(*names, "not-compared", "the check was interrupted first")
    new, *others = result.variants
    old = others[0] if others else None
    times = (old.time_ns if old else None, new.time_ns)
    if new.status not in ("ok", "skipped"):
        return Judged(*names, "failed", _trouble(new), *times)
    ratios = _ratios(result)
    if len(ratios) < 2:
        return Judged(*names, "not-compared", _why_not(pair, new, old), *times)
    estimate, low, high = log_interval(ratios, confidence)
    outcome = _outcome(estimate, low, high, result.tolerance)
    return Judged(*names, outcome, None, *times, estimate, (low, high), len(ratios))


def _outcome(estimate: float, low: float, high: float, tolerance: float) -> Outcome:
    if estimate > 1 + tolerance:
        return "regression" if low > 1 else "undecided"
    if estimate < 1 / (1 + tolerance) and high < 1:
        return "improvement"
    return "no-regression"


def _trouble(result: VariantResult) -> str:
    return f"{result.status}: {result.reason}" if result.reason else result.status


def _why_not(pair: Pair, new: VariantResult, old: VariantResult | None) -> str:
    if new.status != "ok":
        return _trouble(new)
    if old is None:
        return pair.alone or "new"
    if old.status != "ok":
        return f"old code: {_trouble(old)}"
    if old.ratio is None and (findings := new.findings + old.findings):
        return f"no ratio: {', '.join(dict.fromkeys(finding.code for finding in findings))}"
    return "too few replicates for an interval; raise --budget"
