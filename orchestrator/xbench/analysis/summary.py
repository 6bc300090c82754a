"""The closing sentences of a comparison."""

import math
from collections.abc import Iterator

from xbench.analysis.accuracy import accuracy_gap
from xbench.analysis.ranking import TITLES, best_of, break_even, fastest, head_to_head
from xbench.analysis.statistics import log_interval, paired_ratios, verdict
from xbench.model.results import Comparison, VariantResult
from xbench.units import digits, duration


def summary_of(comparison: Comparison) -> str:
    baseline = next(v for v in comparison.variants if v.name == comparison.baseline)
    rival = _main_rival(comparison, baseline)
    if not (rival and baseline.comparable):
        return " ".join([_why_no_ratio(comparison, baseline), *_among_the_rest(comparison)])
    sentences = [_sentence(rival, baseline, comparison, repays=True)]
    named = [rival, baseline]
    ally = best_of(comparison, baseline.language)
    if ally and ally is not baseline and rival.language != baseline.language:
        against = _sentence(rival, ally, comparison, repays=False).replace(rival.name, "it", 1)
        sentences.append(f"Against {TITLES[baseline.language]}'s best, {against}")
        named.append(ally)
    sentences.append(_without_gc(rival, baseline))
    sentences += (text for other in named[1:] for text in _other_answers(rival, other))
    return " ".join(filter(None, [*sentences, *_caveats(comparison, named)]))


def _main_rival(comparison: Comparison, baseline: VariantResult) -> VariantResult | None:
    """The other language's best, else the fastest other variant. A control comes last."""
    others = [variant for variant in comparison.variants if variant is not baseline]
    real = [variant for variant in others if variant.role != "control"]
    return (
        fastest(filter(None, (best_of(comparison, x) for x in TITLES if x != baseline.language)))
        or fastest(variant for variant in real if variant.role == "contender")
        or fastest(real or others)
    )


def _among_the_rest(comparison: Comparison) -> list[str]:
    """Where the baseline gives no ratio, the languages' best may still have one."""
    match = head_to_head(comparison)
    if not (match.julia and match.python):
        return []
    sentence = _sentence(match.julia, match.python, comparison, repays=False)
    return [f"Of the rest, {sentence}", *_caveats(comparison, [match.julia, match.python])]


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
    calls, with_startup = break_even(winner, loser), break_even(winner, loser, startup=True)
    if calls is None or with_startup is None or not winner.compile_ns:
        return ""
    behind = (winner.first_call_ns or 0) - (loser.first_call_ns or 0)
    if not calls or winner.compile_ns < behind / 2:
        return f", and makes up its start-up after {about(with_startup)} calls" * (with_startup > 0)
    counting = f", or {about(with_startup)} counting start-up" * (with_startup > calls)
    return f" and repays its compile time after {about(calls)} calls{counting}"


def about(count: int) -> str:
    """A count to two digits."""
    return f"{float(f'{count:.2g}'):,.0f}"


def _without_gc(one: VariantResult, other: VariantResult) -> str:
    if not one.time_without_gc_ns or not other.time_without_gc_ns:
        return ""
    bare = one.time_without_gc_ns / other.time_without_gc_ns
    if one.verdict not in ("faster", "slower") or (bare < 1) == (one.verdict == "faster"):
        return ""
    word = "faster" if bare < 1 else "slower"
    return f"Leaving out collection, {one.name} is {digits(max(bare, 1 / bare))}× {word}."


def _other_answers(one: VariantResult, other: VariantResult) -> Iterator[str]:
    """The ratio on inputs that are not learned, if another side wins, and in a long run."""
    assert one.time_ns and other.time_ns
    codes = {finding.code for side in (one, other) for finding in side.findings}
    ratio = one.time_ns / other.time_ns
    unseen = ratio * _unlearned(one) / _unlearned(other)
    if "learned-input" in codes and (unseen < 1) != (ratio < 1):
        yield f"On inputs not seen before, {_plainly(one, other, unseen)}"
    ours, theirs = (side.metrics.get("sustained_ns") for side in (one, other))
    if "rare-cost" in codes and ours and theirs:
        yield f"In a long run, {_plainly(one, other, ours / theirs)}"


def _unlearned(variant: VariantResult) -> float:
    times = variant.metrics
    return times.get("different_inputs_ns", 1) / (times.get("same_input_ns") or 1)


def _plainly(one: VariantResult, other: VariantResult, ratio: float) -> str:
    word = "faster" if ratio < 1 else "slower"
    return f"{one.name} is {digits(max(ratio, 1 / ratio))}× {word} than {other.name}."


def _caveats(comparison: Comparison, named: list[VariantResult]) -> list[str]:
    caveats = []
    flagged = [
        f"{', '.join(codes)} on {variant.name}"
        for variant in named
        if (codes := [finding.code for finding in variant.findings if not finding.accepted])
    ]
    if flagged:
        caveats.append(f"Read this with care: {'; '.join(flagged)}.")
    if gap := accuracy_gap(named):
        caveats.append(
            f"The answers differ by up to {gap}: these times are not for equal accuracy."
        )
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
        if not baseline.comparable
        else [v for v in comparison.variants if v is not baseline and not v.comparable]
    )
    if not unrated:
        interval = " to ".join(map(duration, baseline.time_ci or ()))
        takes = f"takes {duration(baseline.time_ns or 0)}" + f" ({interval})" * bool(interval)
        return f"{baseline.name} {takes}. It was measured alone, so there is no ratio."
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
