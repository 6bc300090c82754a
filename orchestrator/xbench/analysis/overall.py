"""Julia against Python over many cases: which are pooled, their mean, and what that leaves out.

The site's overview.js takes the same mean under the reader's filters.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple

from xbench.analysis.ranking import TITLES, HeadToHead, efforts_in
from xbench.model.cases import Scalar
from xbench.model.results import Comparison
from xbench.units import digits, plural

EVEN = 1.05  # a mean nearer to 1 than this is no lead


class Answer(NamedTuple):
    """One case, at one effort."""

    comparison: Comparison
    match: HeadToHead

    @property
    def effort(self) -> str:
        return self.match.effort or "plain"

    @property
    def why_left_out(self) -> str:
        """Words that follow "3 cases". Empty if it counts."""
        if self.match.learned and self.match.ratio:
            return "with a time that rests on a learned input"
        return "" if self.match.counts else "without a result in both languages"


def only_plain(comparison: Comparison) -> bool:
    """Whether its workload has tuned variants, of which it ran none."""
    return bool(comparison.tuned_not_run) and "tuned" not in efforts_in(comparison)


def pooled_policies(answers: Sequence[Answer]) -> list[dict[str, Scalar]]:
    """For each, the policies that its pool shares.

    Julia's host is one, since `auto` can choose either and it changes the cost of collection. A
    case in which Julia gave no time has no ratio to pool, and goes with its machine's others.
    """
    hosts = {one.machine.machine_id: match.julia.host for one, match in answers if match.julia}
    found = []
    for one, match in answers:
        host = match.julia.host if match.julia else hosts.get(one.machine.machine_id)
        found.append(dict(sorted((one.policies | ({"julia_host": host} if host else {})).items())))
    return found


def pools_of(answers: Sequence[Answer]) -> list[tuple[dict[str, Scalar], list[Answer]]]:
    """By machine, device and policies, the largest first. Each has every effort still in it."""
    pools: dict[tuple[str, ...], tuple[dict[str, Scalar], list[Answer]]] = {}
    for answer, policies in zip(answers, pooled_policies(answers), strict=True):
        key = (answer.comparison.machine.machine_id, answer.comparison.device, str(policies))
        pools.setdefault(key, (policies, []))[1].append(answer)
    return sorted(pools.values(), key=lambda pool: -len(pool[1]))


def mean_ratio(answers: Sequence[Answer]) -> float | None:
    """Of one effort: the geometric mean within each workload, and then across them."""
    if len({answer.effort for answer in answers}) > 1:
        raise ValueError("efforts are never averaged together")
    ratios: dict[str, list[float]] = defaultdict(list)
    for one, match in answers:
        if match.counts and match.ratio:
            ratios[one.workload].append(match.ratio)
    return geometric_mean(map(geometric_mean, ratios.values())) if ratios else None


def headline(answers: Sequence[Answer]) -> str:
    if (ratio := mean_ratio(answers)) is None:
        return "No case counts"
    counted = [answer for answer in answers if answer.match.counts]
    side, lead = "julia" if ratio < 1 else "python", max(ratio, 1 / ratio)
    averaged = " on average" * (len(counted) > 1)
    winners = {match.winner for _, match in counted}
    mean = f"{TITLES[side]} by {digits(lead)}×{averaged}"
    # Within one workload, a mean across a crossover mostly says which sizes were chosen.
    if winners >= TITLES.keys() and len({one.workload for one, _ in counted}) == 1:
        return f"It depends on the case: {mean}"
    if lead < EVEN or side not in winners:
        return f"No clear lead: {mean}"
    return f"{TITLES[side]} is {digits(lead)}× faster{averaged}"


def coverage(answers: Sequence[Answer]) -> list[str]:
    """Sentences on what the mean is of, and on what it leaves out."""
    counted = [one.workload for one, match in answers if match.counts]
    reasons = Counter(filter(None, (answer.why_left_out for answer in answers)))
    left_out = "; ".join(f"{plural(number, 'case')} {why}" for why, number in reasons.items())
    of = f"{plural(len(counted), 'case')} in {plural(len(set(counted)), 'workload')}"
    sentences = [f"Geometric mean of {of}."] * (len(counted) > 1)
    sentences += ["Each workload counts once."] * (len(set(counted)) > 1)
    return sentences + [f"Left out: {left_out}."] * bool(left_out)
