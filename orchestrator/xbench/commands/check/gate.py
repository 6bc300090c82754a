"""`xbench check`: a suite's old and new code, measured side by side.

Nothing is stored: the old code's times would be taken for today's in every history.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from xbench.analysis.regressions import corrected_confidence, judge_all
from xbench.commands.check.old_tree import export_tree
from xbench.commands.check.pairing import Plan, plan
from xbench.errors import XbenchError
from xbench.measure.batch import batches, measure_batch
from xbench.messages import Say
from xbench.model.cases import Case
from xbench.model.labels import case_label
from xbench.model.regressions import Checked, Judged, Pair
from xbench.model.results import Comparison
from xbench.runtimes.scratch import scratch_folder
from xbench.spec.options import Options

Measure = Callable[[tuple[Case, ...], Callable[[Comparison], None], Say], None]

# Marks which pair a result belongs to: two pairs can be the same case.
_PAIR = "check pair"


def check(
    suite: str,
    against: str,
    options: Options,
    tags: Sequence[str],
    say: Say,
    measure: Measure = measure_batch,
) -> Checked:
    with scratch_folder() as scratch, _no_caches_in_the_tree(scratch):
        tree = export_tree(against, Path.cwd(), scratch)
        planned = plan(suite, options, tags, tree)
        if any(pair.case.stopping.quick for pair in planned.pairs):
            raise XbenchError(
                "A check needs intervals, and `quick` gives none. Remove it from the suite."
            )
        results: list[Comparison | None] = [None] * len(planned.pairs)
        interrupted = False
        try:
            _measure(dict(enumerate(map(_first_look, planned.pairs))), results, measure, say)
            if doubtful := _second_looks(planned.pairs, results):
                say(f"Measuring again, more closely, the {len(doubtful)} that may be slower.")
                _measure(doubtful, results, measure, say)
        except KeyboardInterrupt:
            interrupted = True
    judged = [_tidied(each, tree.folder, tree.root) for each in _judged(planned, results)]
    confidence = corrected_confidence(sum(each.ratio is not None for each in judged))
    return Checked(
        planned.suite, against, tree.commit, confidence, judged, planned.notes, interrupted
    )


@contextmanager
def _no_caches_in_the_tree(scratch: Path) -> Iterator[None]:
    """Workers inherit these, and so leave no __pycache__ beside the user's files."""
    wanted = {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": str(scratch / "numba")}
    added = {name: value for name, value in wanted.items() if not os.environ.get(name)}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _first_look(pair: Pair) -> Case:
    """With nothing to compare it with, one replicate shows whether it works."""
    stopping = replace(pair.case.stopping, quick=pair.alone is not None)
    return replace(pair.case, stopping=stopping)


def _second_looks(pairs: list[Pair], results: list[Comparison | None]) -> dict[int, Case]:
    """The usual stopping rule knows nothing of the correction, and can stop short of a verdict.

    A fresh measurement replaces the first. The intervals are two-sided and a regression is
    one-sided, so two looks keep the chance of a false alarm within the stated 5%.
    """
    again = {}
    for index, judged in enumerate(judge_all(pairs, results)):
        if judged.outcome == "undecided":
            case = pairs[index].case
            closer = replace(case.stopping, precision=case.stopping.precision / 3)
            again[index] = replace(case, stopping=closer)
    return again


def _measure(
    cases: dict[int, Case], results: list[Comparison | None], measure: Measure, say: Say
) -> None:
    def keep(comparison: Comparison) -> None:
        light = tuple(replace(each, slices=(), source=None) for each in comparison.variants)
        results[int(comparison.labels[_PAIR])] = replace(comparison, variants=light)

    marked = [replace(c, labels=c.labels | {_PAIR: str(index)}) for index, c in cases.items()]
    done = 0
    for batch in batches(marked):
        first = cases[int(batch[0].labels[_PAIR])]
        more = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
        say(f"[{done + 1}/{len(cases)}] {case_label(first)}: {first.baseline}{more}")
        measure(batch, keep, say)
        done += len(batch)


def _judged(planned: Plan, results: list[Comparison | None]) -> list[Judged]:
    gone = [Judged(case_label(case), case.workload, name, "gone") for case, name in planned.gone]
    return judge_all(planned.pairs, results) + gone


def _tidied(judged: Judged, *folders: Path) -> Judged:
    """Name files as the repository does: the scratch folder is gone when this is read."""
    reason = judged.reason
    for folder in folders:
        reason = reason and reason.replace(f"{folder}/", "")
    return replace(judged, reason=reason)
