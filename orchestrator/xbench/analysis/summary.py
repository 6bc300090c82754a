"""The closing sentences of a comparison."""

import math

from xbench.analysis.statistics import log_interval, paired_ratios, verdict
from xbench.model.results import Comparison, VariantResult
from xbench.units import digits


def summary_of(comparison: Comparison) -> str:
    baseline = next(v for v in comparison.variants if v.name == comparison.baseline)
    rivals = [v for v in comparison.variants if v.ratio is not None and v is not baseline]
    if not rivals:
        return _why_no_ratio(comparison, baseline)
    native = [v for v in rivals if not v.name.endswith("(from Python)")] or rivals
    foreign = [v for v in native if v.language != baseline.language]
    best = min(foreign or native, key=_time)
    sentences = [_sentence(best, baseline, comparison, repays=True)]
    named = [best, baseline]
    allies = [v for v in native if v.language == baseline.language and v.verdict == "faster"]
    if foreign and allies:
        ally = min(allies, key=_time)
        against = _sentence(best, ally, comparison, repays=False).replace(best.name, "it", 1)
        sentences.append(f"Against {baseline.language.capitalize()}'s best, {against}")
        named.append(ally)
    return " ".join(
        filter(None, [*sentences, _without_gc(best, baseline), *_caveats(comparison, named)])
    )


def _time(variant: VariantResult) -> float:
    return variant.time_ns or math.inf


def _sentence(
    one: VariantResult, other: VariantResult, comparison: Comparison, repays: bool
) -> str:
    ratio, low, high = log_interval(paired_ratios(one.replicate_times_ns, other.replicate_times_ns))
    judged = verdict(ratio, low, high, comparison.tolerance)
    word = "faster" if ratio < 1 else "slower"
    if math.isinf(high):
        return f"{one.name} looks {digits(max(ratio, 1 / ratio))}× {word} than {other.name}."
    if judged == "same":
        within = f"{100 * comparison.tolerance:g}%"
        return f"{one.name} is as fast as {other.name}, within {within} (ratio {span(low, high)})."
    if judged == "undecided":
        return f"{one.name} against {other.name} is undecided (ratio {span(low, high)})."
    factor, interval = (
        (ratio, span(low, high)) if ratio > 1 else (1 / ratio, span(1 / high, 1 / low))
    )
    claim = f"{one.name} is {digits(factor)}× {word} than {other.name} ({interval}×)"
    return claim + (_repayment(one, other) if repays and judged == "faster" else "") + "."


def span(low: float, high: float) -> str:
    return f"{digits(low)}–{digits(high)}"


def _repayment(winner: VariantResult, loser: VariantResult) -> str:
    if winner.first_call_ns is None or loser.first_call_ns is None or not winner.compile_ns:
        return ""
    saving = _time(loser) - _time(winner)
    behind = winner.first_call_ns - loser.first_call_ns
    late = behind + (winner.startup_ns or 0) - (loser.startup_ns or 0)
    if behind <= 0 or winner.compile_ns < behind / 2:
        return (
            f", and makes up its start-up after {_calls(late / saving)} calls" if late > 0 else ""
        )
    counting = f", or {_calls(late / saving)} counting start-up" if late > behind else ""
    return f" and repays its compile time after {_calls(behind / saving)} calls{counting}"


def _calls(count: float) -> str:
    return f"{float(f'{math.ceil(count) + 1:.2g}'):,.0f}"


def _without_gc(one: VariantResult, other: VariantResult) -> str:
    if not one.time_without_gc_ns or not other.time_without_gc_ns:
        return ""
    bare = one.time_without_gc_ns / other.time_without_gc_ns
    if one.verdict not in ("faster", "slower") or (bare < 1) == (one.verdict == "faster"):
        return ""
    word = "faster" if bare < 1 else "slower"
    return f"Leaving out collection, {one.name} is {digits(max(bare, 1 / bare))}× {word}."


def _caveats(comparison: Comparison, named: list[VariantResult]) -> list[str]:
    caveats = []
    flagged = [
        f"{', '.join(codes)} on {variant.name}"
        for variant in named
        if (codes := [finding.code for finding in variant.findings if not finding.accepted])
    ]
    if flagged:
        caveats.append(f"Read this with care: {'; '.join(flagged)}.")
    if not comparison.checked:
        caveats.append("The answers are unchecked.")
    if comparison.provisional:
        caveats.append("This is provisional: one replicate gives no interval.")
    return caveats


def _why_no_ratio(comparison: Comparison, baseline: VariantResult) -> str:
    if all(variant.status == "skipped" for variant in comparison.variants):
        return f"Skipped: {baseline.reason}"
    unrated = (
        [baseline]
        if baseline.ratio is None
        else [v for v in comparison.variants if v is not baseline]
    )
    if not unrated:
        return f"{baseline.name} was measured alone, so there is no ratio."
    return f"There is no ratio: {'; '.join(map(_trouble, unrated))}."


def _trouble(variant: VariantResult) -> str:
    words = {
        "skipped": "was skipped",
        "failed": "failed",
        "timeout": "timed out",
        "wrong-output": "gave a wrong answer",
        "ok": "does not do the same work",
    }
    return f"{variant.name} {words[variant.status]}"
