"""How far each element may be from the reference's, by the evidence of rounding.

docs/checking.md gives the rules and their reasons.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from xbench.agreement.compare.array_pairs import Array

BLOCK = 1 << 15  # elements compared at a time, so that the work stays in the caches
NUDGE_ULPS = 4
NUDGES = 5
WITNESS_FACTOR = 8


class Precision(NamedTuple):
    eps: float
    rtol: float
    moves: float  # an element is allowed this many of its moves
    step_of_output: float  # a move above both of these shares of the largest element is a step
    step_of_input: float
    noise_ulps: float  # of the largest element


PRECISIONS = {  # by the bytes in one real number
    2: Precision(2.0**-10, 1e-2, 1, 2e-2, 1e-2, 1),
    4: Precision(2.0**-23, 2e-4, 20, 3e-4, 1e-4, 16),
    8: Precision(2.0**-52, 1e-10, 100, 1e-6, 1e-9, 400),
}


def blocks(*arrays: Array) -> Iterator[Sequence[Array]]:
    """The arrays' elements in the order of their indices, a stretch at a time."""
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    for block in np.nditer(arrays, flags, order="C", buffersize=BLOCK):
        yield block if len(arrays) > 1 else (block,)  # type: ignore[misc]


def widened(array: Array) -> Array:
    return array.astype(np.result_type(array.dtype, np.float64), copy=False)


def finite_sizes(array: Array) -> Array:
    sizes = np.abs(widened(array))
    return np.where(np.isfinite(sizes), sizes, 0)


def largest(array: Array) -> float:
    return max((float(finite_sizes(block).max()) for (block,) in blocks(array)), default=0.0)


@dataclass
class RoundingAllowance:
    """What the elements of one part are allowed, beyond `rtol` of their own size."""

    precision: Precision
    input_size: float
    output_size: float
    gain: float = 1  # from the moves that were seen to those at the precision judged by
    stretch: float = 1  # how many times the usual rtol the user allows
    still: float = 0  # for an element that did not move
    witnessed: float = 0  # for any element

    def of(self, expected: Array, nudged: Sequence[Array], chosen: Array) -> Array:
        """For the elements at the indices `chosen`."""
        moves = self._moves(expected[chosen], [each[chosen] for each in nudged])
        own = np.where(moves > 0, self.stretch * self.precision.moves * moves, self.still)
        return np.asarray(np.maximum(own, self.witnessed))

    def _moves(self, expected: Array, nudged: Sequence[Array]) -> Array:
        """The second largest move of each element, so that one flip counts for nothing."""
        if len(nudged) < 2:
            return np.zeros(expected.shape)
        theirs, limits = widened(expected), self.precision
        moves: Array = np.stack([finite_sizes(widened(each) - theirs) for each in nudged])
        # A count or an index moves by a whole number.
        whole = (moves % 1 == 0) & (moves > 1e3 * limits.eps * np.abs(theirs))
        moves *= self.gain
        step = max(limits.step_of_output * self.output_size, limits.step_of_input * self.input_size)
        moves[(moves > step) | (whole & (self.input_size * limits.eps < 1e-3))] = 0
        second = np.sort(moves, axis=0)[-2]
        # Noise comes in whole units, so some of its moves are zero by chance.
        lone = np.minimum(moves.max(0), limits.eps * self.output_size)
        return np.asarray(np.where(second > 0, second, lone))

    def survey(self, actual: Array, expected: Array, nudged: Sequence[Array]) -> None:
        """Find the rounding that happens at a larger size than the element's own."""
        limits = self.precision
        reach = min(self.output_size, max(self.input_size, 1) * expected.size)
        noise = limits.noise_ulps * limits.eps * reach
        responds = descends = False
        for ours, theirs, *others in blocks(actual, expected, *nudged):
            sizes, errors = finite_sizes(theirs), finite_sizes(widened(ours) - widened(theirs))
            responds = responds or bool(self._moves(theirs, others).any())
            descends |= bool(((sizes > noise) & (sizes < 32 * noise)).any())
            # Moves are costly, so they are found only where an error could raise the allowance.
            telling = np.flatnonzero(
                (errors > np.maximum(8 * limits.eps * sizes, self.witnessed / WITNESS_FACTOR))
                & (errors <= np.minimum(limits.rtol * sizes, noise))
            )
            moves = self._moves(theirs[telling], [each[telling] for each in others])
            errors, sizes = errors[telling], sizes[telling]
            witnesses = errors[errors > 2 * moves + 8 * limits.eps * sizes]
            seen = WITNESS_FACTOR * float(witnesses.max(initial=0))
            self.witnessed = max(self.witnessed, min(seen, noise))
        self.still = noise if responds or not descends else 0
        if not responds and _is_all_noise(actual, expected, self.output_size):
            self.still = WITNESS_FACTOR * self.output_size


def _is_all_noise(actual: Array, expected: Array, size: float) -> bool:
    """Whether it is like sin(πk): about eps throughout, of both signs, and unlike the other's."""
    eps = PRECISIONS[8].eps
    if not eps / 4 < size < 8 * eps * expected.size:
        return False
    alike = np.isclose(np.abs(actual), np.abs(expected), 1e-3, 0)[expected != 0].mean()
    return bool(alike < 0.5 and (expected.real > 0).any() and (expected.real < 0).any())
