"""Findings about what the language's runtime did during the timed calls."""

from collections import defaultdict
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from statistics import median

from xbench.analysis.evidence import Evidence
from xbench.analysis.findings.context import Context
from xbench.analysis.samples import Replicate, Sample
from xbench.model.explanations import short_place
from xbench.model.results import Finding
from xbench.units import duration, plural, size

COMPILE_SHARE = 0.01
OTHER_THREADS_SHARE = 0.1
GC_SHARE = 0.25
DRIFT = 1.25
LONE_DRIFT = 1.6  # one replicate cannot tell a lesser trend from the machine's mood
PAST_ANY_MOOD = 2.5  # a shared machine alone can about double a time
STEP = 1.02
LONE_STEP = 1.1  # else one change in the machine's speed, with noise around it, passes for a trend


def compiles_while_timed(evidence: Evidence, context: Context) -> Finding | None:
    samples = [sample for replicate in evidence.replicates for sample in replicate.samples]
    share = sum(s.compile_ns for s in samples) / sum(s.elapsed_ns for s in samples)
    if share < COMPILE_SHARE:
        return None
    short = context.case.policies.warmup.kind != "auto"
    return Finding(
        "compiles-while-timed",
        f"It spent {min(share, 1):.0%} of its timed slices compiling.",
        "It makes new code or meets new types as it runs" + ", or warm-up was short" * short + ".",
        "Define and compile functions once, outside the call"
        + ", and use --warmup auto" * short
        + ".",
    )


def extra_threads(evidence: Evidence, context: Context) -> Finding | None:
    allowed, samples = context.case.threads, evidence.samples
    elsewhere = 1 - sum(s.thread_cpu_ns for s in samples) / max(sum(s.cpu_ns for s in samples), 1)
    pools = [int(count) for name, count in evidence.policies.items() if name.endswith("_threads")]
    most = max([*pools, evidence.inspection.started_threads])
    # A device's driver has threads of its own, which do none of the computation.
    # XLA's and IREE's pools do it in the caller's place.
    hands_off = "xla_threads" in evidence.policies or "iree_threads" in evidence.policies
    expected = "latency_ns" in evidence.figures or hands_off
    if evidence.first and evidence.first.returns_early:
        return None  # lazy-output says so
    if elsewhere < OTHER_THREADS_SHARE or ((allowed > 1 or expected) and most <= allowed):
        return None
    return Finding(
        "extra-threads",
        f"{elsewhere:.0%} of its CPU time was on other threads or processes, and the policy "
        f"gives {plural(allowed, 'thread')}.",
        "It starts its own, or resizes a pool; held to the same cores, they gain it nothing here.",
        "Leave the thread count to xbench, and give both sides more with --threads.",
    )


def gc_heavy(evidence: Evidence, context: Context) -> Finding | None:
    share = 1 - evidence.work_ns / evidence.time_ns
    margin = 1 + context.case.stopping.tolerance
    overtaken = [
        rival
        for rival in context.rivals(evidence)
        if context.baseline in (evidence, rival)
        and evidence.time_ns > margin * rival.time_ns
        and evidence.min_ns * margin < rival.min_ns
        and evidence.work_ns < rival.time_ns  # collection, not noise, makes the difference
    ]
    if not (is_collection_heavy(evidence) or overtaken):
        return None
    seen = (
        f"Collection takes {share:.0%} of its time: {duration(evidence.time_ns)} a call with it, "
        f"{duration(evidence.work_ns)} without."
    )
    if overtaken:
        seen += f" By minimum it beats {overtaken[0].variant.name}; by mean it loses."
    remedy = evidence.variant.traits.how_to_make_less_garbage
    return Finding("gc-heavy", seen, f"Each call leaves much garbage{_whence(evidence)}.", remedy)


def is_collection_heavy(evidence: Evidence) -> bool:
    return 1 - evidence.work_ns / evidence.time_ns >= GC_SHARE


def _whence(evidence: Evidence) -> str:
    profile = evidence.profile or evidence.garbage
    lines: dict[tuple[str, int, str], float] = defaultdict(float)
    for site in profile.sites if profile else ():
        lines[site.file, site.line, site.text] += site.allocated_bytes or 0
    if not (total := sum(lines.values())):
        return ""
    (file, line, text), most = max(lines.items(), key=itemgetter(1))
    place = f" at {short_place(file, line)}" if Path(file).is_absolute() else ""
    return f": {most / total:.0%} of its {size(total)} comes from `{text}`{place}"


def drift(evidence: Evidence, context: Context) -> Finding | None:
    bar, step = (DRIFT, STEP) if len(evidence.replicates) > 2 else (LONE_DRIFT, LONE_STEP)
    trends = sorted(_trend(replicate, step) for replicate in evidence.replicates)
    needed = len(trends) - len(trends) // 3
    if sum(t > bar for t in trends) < needed and sum(t < 1 / bar for t in trends) < needed:
        return None
    trend = median(trends)
    if trend > 1:
        return Finding(
            "drift",
            f"Its calls grew {trend:.1f}× slower as each process went on.",
            "State probably builds up from call to call, so the mean depends on how long it runs.",
            "Make each call independent of the ones before.",
        )
    return Finding(
        "drift",
        f"Its calls grew {1 / trend:.1f}× faster while they were timed.",
        "It was still warming up, or reuses earlier calls' work.",
        "Give it longer, with --warmup 5s, or make calls independent.",
    )


def _trend(replicate: Replicate, least_step: float) -> float:
    """Last quarter over first, where the quarters move one way; else 1."""
    slowing = _steady_change([*replicate.warmup, *replicate.samples], least_step)
    # Warm-up is meant to speed up, so only the timed slices can show that as a fault.
    return slowing if slowing > 1 else min(1.0, _steady_change(list(replicate.samples), least_step))


def _steady_change(samples: list[Sample], least_step: float) -> float:
    quarter = len(samples) // 4
    if quarter < 2:
        return 1.0
    parts = [samples[i * quarter : (i + 1) * quarter] for i in range(4)]
    levels = [min(sample.work_ns for sample in part) for part in parts]
    steps = [later / earlier for earlier, later in pairwise(levels)]
    change = levels[-1] / levels[0]
    # In so steep a climb, the machine speeding up may hide one step.
    steep = change > PAST_ANY_MOOD and median(steps) > LONE_STEP
    steady = min(steps) > least_step or max(steps) < 1 / least_step
    return change if steady or steep else 1.0
