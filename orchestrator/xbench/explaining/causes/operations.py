"""Causes that lie in one operation."""

from dataclasses import replace

from xbench.analysis.ranking import WIDE_GAP
from xbench.explaining.causes.advisor import Advice, Hotspot, share_of
from xbench.explaining.causes.matchup import LEADERS_GAIN, LEAST_SHARE, Matchup
from xbench.explaining.causes.scoring import ScoredCause, from_profile, from_trial
from xbench.model.explanations import CauseCode
from xbench.units import duration

MOST = 0.5  # of a variant's time
_ROUTINE = Advice(
    "slower-kernel",
    "the library routine `{name}` alone takes longer than the other side's whole call",
    "Look for a faster form of `{name}` for this type and size, or call it on less data.",
)
_OWN_LOOP = Advice(
    "slower-kernel",
    "a general loop does the work that the other side hands to the library kernel `{name}`",
    "Call a library's kernel for this operation, or block and vectorise the loop by hand.",
)


def slow_operation(matchup: Matchup) -> ScoredCause | None:
    found = from_profile(matchup, matchup.doing("slow-operation"))
    return found or from_trial(matchup, "slow-operation", "an operation has a much cheaper form")


def repeated_work(matchup: Matchup) -> ScoredCause | None:
    return from_trial(matchup, "repeated-work", "the same value is computed again and again")


def generic_fallback(matchup: Matchup) -> ScoredCause | None:
    found = from_profile(matchup, matchup.doing("generic-fallback"))
    return found or from_trial(matchup, "generic-fallback", "a product misses BLAS")


def strings(matchup: Matchup) -> ScoredCause | None:
    """Counting characters is named wherever it matters, since it is seldom known to cost."""
    hotspots = matchup.doing("strings")
    counting = [each for each in hotspots if each.name == "length"]
    if share_of(counting) >= LEAST_SHARE:
        hotspots = counting
    found = from_profile(matchup, hotspots) or from_profile(matchup, matchup.doing("strings"))
    return found or from_trial(matchup, "strings", "strings are made or read more than they need")


def scalar_math(matchup: Matchup) -> ScoredCause | None:
    return _beside_rival(matchup, "scalar-math")


def random_numbers(matchup: Matchup) -> ScoredCause | None:
    found = _beside_rival(matchup, "random-numbers")
    return found or from_trial(matchup, "random-numbers", "random numbers are drawn slowly")


def slower_kernel(matchup: Matchup) -> ScoredCause | None:
    """A wide gap that lies in one library routine, or in a loop that the rival hands to one."""
    variant, rival = matchup.variant, matchup.rival
    if not (rival and variant.time_ns > WIDE_GAP * rival.variant.time_ns):
        return None
    name, whole_ns = rival.variant.name, rival.variant.time_ns
    routines = [each for each in matchup.doing("library") if each.site.callee]
    routines += [each for each in matchup.doing("loop") if each.name]
    hottest = _hottest_call(routines)
    if share_of(hottest) * variant.time_ns > whole_ns:
        found = [replace(each, work=_ROUTINE, name=each.site.callee or "") for each in hottest]
        return from_profile(matchup, found, f"; {name}'s whole call takes {duration(whole_ns)}")
    kernels = [each for each in rival.hotspots if each.code in ("tuned", "library")]
    theirs, loops = _hottest_call(kernels), matchup.doing("loop")
    if not (theirs and theirs[0].site.callee and min(map(share_of, (kernels, loops))) > MOST):
        return None
    found = [replace(each, work=_OWN_LOOP, name=theirs[0].site.callee) for each in loops]
    return from_profile(matchup, found, f"; {name}'s whole call takes {duration(whole_ns)}")


def _hottest_call(hotspots: list[Hotspot]) -> list[Hotspot]:
    calls = ([each for each in hotspots if each.site is one.site] for one in hotspots)
    return max(calls, key=share_of, default=[])


def _function(hotspot: Hotspot) -> str:
    return hotspot.name.rpartition(".")[2]


def _beside_rival(matchup: Matchup, code: CauseCode) -> ScoredCause | None:
    """Work that both sides have to do is a cause only where the other does it much faster."""
    hotspots, rival = matchup.doing(code), matchup.rival
    if not (hotspots and matchup.is_behind):
        return None
    if rival is None:
        return from_profile(matchup, hotspots)
    time_ns, theirs = matchup.variant.time_ns, rival.doing(code)
    hottest = _function(max(hotspots, key=lambda each: each.share))
    if code == "scalar-math" and hottest not in map(_function, theirs):
        theirs = []  # it is inlined there, or goes by another name
    ours_ns = share_of(hotspots) * time_ns
    theirs_ns = min(share_of(theirs) or 1, 1) * rival.variant.time_ns
    if ours_ns < LEADERS_GAIN * theirs_ns:
        return None
    where = f"`{max(theirs, key=lambda each: each.share).name}`" if theirs else "its whole call"
    facts = f"; {rival.variant.name} spends {duration(theirs_ns)} in {where}"
    return from_profile(matchup, hotspots, facts)
