"""Whether two outputs agree and, if not, where and perhaps why.

An output is an array, an exact number, text, bytes, an instant, None, a sparse array, a table, or a
tuple, list or dict of outputs. Inside a long collection, numbers are Python's own.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from xbench.agreement.compare.array_pairs import Array, ArrayPair, UnlikeError, parts, sketch
from xbench.agreement.compare.exact import numbers_agree, relative_gap
from xbench.agreement.compare.hints import array_hint, chaos_hint, growth_hint, number_hint
from xbench.agreement.compare.norm import Deviation, norm
from xbench.agreement.compare.rounding import (
    PRECISIONS,
    RoundingAllowance,
    blocks,
    finite_sizes,
    largest,
    widened,
)
from xbench.agreement.compare.structures import Entries, Table

MOST_ITEMS = 4096  # of one collection, in a search for arrays


@dataclass(frozen=True)
class Tolerance:
    """An element agrees within rtol × its own size + atol. Without atol, evidence stands in."""

    rtol: float | None = None
    atol: float | None = None
    width: int = 8  # judge as if numbers had at most this many bytes

    @property
    def is_users(self) -> bool:
        return self.rtol is not None or self.atol is not None


class Probes:
    """The reference's outputs on inputs very near the given ones. This one has none."""

    waited_s = 0.0  # for the reference, whose calls have a time-out of their own

    def nudged(self) -> Sequence[Any]:
        """With each input moved by a few units in its last place."""
        return ()

    def narrowed(self) -> Sequence[Any]:
        """With the inputs rounded to float32."""
        return ()

    def input_size(self) -> float:
        return 1.0


def real_width(dtype: np.dtype[Any]) -> int | None:
    return {"f": dtype.itemsize, "c": dtype.itemsize // 2}.get(dtype.kind)


def arrays_in(output: Any) -> Iterator[Array]:
    if isinstance(output, np.ndarray):
        yield output
    elif isinstance(output, Entries | Table):
        yield from arrays_in(output.data if isinstance(output, Entries) else dict(output.columns))
    elif isinstance(output, tuple | list | dict):
        for item in islice(output.values() if isinstance(output, dict) else output, MOST_ITEMS):
            yield from arrays_in(item)


def sample_of(array: Array, count: int = 10_000) -> Array:
    flat = array.ravel(order="K")
    return flat[:: len(flat) // count | 1]


def has_substance(output: Any) -> bool:
    """Whether an output holds anything to compare: not only None, empty things and NaN."""
    if isinstance(output, Table):
        return any(map(has_substance, output.columns.values()))
    if isinstance(output, np.ndarray):
        if not output.size or not real_width(output.dtype):
            return bool(output.size)
        return not (np.isnan(sample_of(output)).all() and np.isnan(output).all())
    if isinstance(output, dict) and not all(isinstance(key, str) for key in output):
        return True  # the keys were computed
    if isinstance(output, tuple | list | dict):
        return any(map(has_substance, output.values() if isinstance(output, dict) else output))
    return output is not None and output not in ("", b"") and output == output


def difference(
    actual: Any, expected: Any, tolerance: Tolerance, probes: Probes | None = None
) -> str | None:
    """The first way in which `actual` is not `expected`, in words. Indices count from 0."""
    return Judge(expected, tolerance, probes or Probes()).difference(actual)


@dataclass
class Judge:
    """Holds outputs against one expected output. Past `deadline` it raises TimeoutError."""

    expected: Any
    tolerance: Tolerance
    probes: Probes
    deadline: float = math.inf  # by time.monotonic
    gain: float = 1  # see Slack
    deviations: dict[str, Deviation] = field(default_factory=dict, init=False)  # by agreeing part

    @property
    def max_relative_error(self) -> float:
        return norm(self.deviations.values())

    def difference(self, actual: Any) -> str | None:
        try:
            return next(filter(None, map(self.refusal, parts(actual, self.expected))), None)
        except UnlikeError as error:
            return str(error)

    def refusal(self, part: ArrayPair) -> str | None:
        position = self.mismatch(part)
        if position is None:
            return None
        ours, theirs = (each.item(position) for each in (part.actual, part.expected))
        found = f"{part.where(position)} is {sketch(ours)}, but the reference has {sketch(theirs)}."
        # Any rearranging hides which move is whose, so a hint goes by the largest element.
        limits = PRECISIONS[self._width(part)]
        size = 0 if part.expected.dtype.kind not in "fc" else largest(part.expected)
        rough = Tolerance(self.tolerance.rtol, limits.noise_ulps * limits.eps * size or None)
        judge = Judge(None, rough, Probes())

        def mismatch(one: Array, other: Array) -> int | None:
            return judge.mismatch(ArrayPair("", one, other))

        with np.errstate(all="ignore"):
            is_plain = mismatch(part.actual, part.expected) == position
            hint = array_hint(part.actual, part.expected, mismatch) if is_plain else ""
            hint = hint or self._chaos(part, position) or growth_hint(part.actual, part.expected)
        return found + (hint or number_hint(ours, theirs))

    def _chaos(self, part: ArrayPair, position: int) -> str:
        if not all(real_width(each.dtype) for each in (part.actual, part.expected)):
            return ""
        nudged = [each[part.key].item(position) for each in self._nudged if part.key in each]
        return chaos_hint(part.actual.item(position), part.expected.item(position), nudged)

    def mismatch(self, part: ArrayPair) -> int | None:
        """The position of the first element that is out of tolerance."""
        if "O" in (part.actual.dtype.kind, part.expected.dtype.kind):
            return self._exact_mismatch(part)
        with np.errstate(all="ignore"):
            position = self._float_mismatch(part, None, ())
            if position is None or not self._may_be_rounding(part):
                return position
            nudged = [each[part.key] for each in self._nudged if part.key in each]
            return self._float_mismatch(part, self._slack(part, nudged), nudged)

    def _width(self, part: ArrayPair) -> int:
        widths = (real_width(each.dtype) or 8 for each in (part.actual, part.expected))
        return min(self.tolerance.width, 8, *widths)

    def _may_be_rounding(self, part: ArrayPair) -> bool:
        has_floats = real_width(part.actual.dtype) or real_width(part.expected.dtype)
        return bool(has_floats) and self.tolerance.atol is None and self.tolerance.rtol != 0

    @cached_property
    def _nudged(self) -> list[dict[str, Array]]:
        found: list[dict[str, Array]] = []
        for output in self.probes.nudged():
            found.append({})
            with suppress(UnlikeError):  # a nudge may change even the length
                for part in parts(output, self.expected):
                    if part.actual.dtype.kind != "O":
                        found[-1][part.key] = part.actual
        return found

    def _slack(self, part: ArrayPair, nudged: Sequence[Array]) -> RoundingAllowance:
        limits = PRECISIONS[self._width(part)]
        stretch = max(1, (self.tolerance.rtol or 0) / limits.rtol)
        slack = RoundingAllowance(
            limits, self.probes.input_size(), largest(part.expected), self.gain, stretch
        )
        slack.survey(part.actual, part.expected, nudged)
        return slack

    def _float_mismatch(
        self, part: ArrayPair, slack: RoundingAllowance | None, nudged: Sequence[Array]
    ) -> int | None:
        given = self.tolerance
        rtol = PRECISIONS[self._width(part)].rtol if given.rtol is None else given.rtol
        done, worst, scale = 0, 0.0, 0.0
        for ours, theirs, *others in blocks(part.actual, part.expected, *nudged):
            self._keep_time()
            agrees = _equal(ours, theirs)
            if not agrees.all():
                errors, sizes = np.abs(widened(ours) - widened(theirs)), finite_sizes(theirs)
                # The allowance is costly, so it is found only for the elements that need it,
                # and for the largest that differs.
                close, top = errors <= rtol * sizes, np.argmax(np.where(agrees, -1, sizes))
                asking = np.append(np.flatnonzero(~(agrees | close)), top)
                atol = np.full(len(asking), given.atol or 0)
                atol = slack.of(theirs, others, asking) if slack else atol
                close[asking] = errors[asking] <= rtol * sizes[asking] + atol
                close &= _may_round(ours, theirs, given)
                if not (agrees | close).all():
                    return done + int(np.argmin(agrees | close))
                if sizes[top] > atol[-1]:  # noise has no relative error to speak of
                    worst = max(worst, float(errors[~agrees].max()))
            done += len(ours)
        if worst or (part.expected.size == 1 and real_width(part.expected.dtype)):
            scale = largest(part.expected)
        self.deviations[part.key] = Deviation(worst, scale, part.expected.size == 1)
        return None

    def _exact_mismatch(self, part: ArrayPair) -> int | None:
        given, usual = self.tolerance, PRECISIONS[self._width(part)].rtol
        pairs = zip(part.actual.ravel().tolist(), part.expected.ravel().tolist(), strict=True)
        for position, (ours, theirs) in enumerate(pairs):
            if type(ours) is type(theirs) and ours == theirs:
                continue
            self._keep_time()
            if not numbers_agree(ours, theirs, given.rtol, given.atol or 0, usual):
                return position
            if (gap := relative_gap(ours, theirs)) < 1e300:
                known = self.deviations.get(part.key, Deviation(0, 1))
                self.deviations[part.key] = max(known, Deviation(float(gap), 1))
        return None

    def _keep_time(self) -> None:
        if time.monotonic() - self.probes.waited_s > self.deadline:
            raise TimeoutError


def _equal(ours: Array, theirs: Array) -> Array:
    """NaN equals NaN, and an integer is not rounded to meet a float."""
    same: Array = (ours == theirs) | ((ours != ours) & (theirs != theirs))
    for whole, other in ((ours, theirs), (theirs, ours)):
        if whole.dtype.kind in "iu" and other.dtype.kind in "fc":
            real = widened(other.real)
            same &= (real.astype(whole.dtype) == whole) & (real < np.iinfo(whole.dtype).max + 1)
    return same


def _may_round(ours: Array, theirs: Array, tolerance: Tolerance) -> Array | bool:
    """Against an integer, a whole number that differs is wrong, however large."""
    floats = [each for each in (ours, theirs) if real_width(each.dtype)]
    if len(floats) == 2 or tolerance.rtol or tolerance.atol:
        return True
    if not floats:
        return False
    nearest = np.rint(floats[0].real)
    return np.asarray((floats[0] != nearest) & (nearest == (theirs if floats[0] is ours else ours)))
