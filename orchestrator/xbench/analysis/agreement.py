"""One variant's output against the reference's: right, right at another precision, or wrong."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xbench.analysis.outputs import RTOL, Tolerance, arrays_in, difference, real_width, sample_of

# Without other signs of single precision, only an error of a few of its roundings is put down to
# it: a larger one may as well be a real mistake, such as dividing by n − 1.
UNSIGNALLED_SINGLE_RTOL = 1e-6


@dataclass(frozen=True)
class Agreement:
    difference: str | None = None
    single: str | None = None  # "variant" or "reference": who fell back to single precision


def agreement(actual: Any, expected: Any, tolerance: Tolerance) -> Agreement:
    found = difference(actual, expected, tolerance)
    if found is None or tolerance.width < 8 or tolerance.rtol is not None:
        return Agreement(found)
    if not any(real_width(array.dtype) for array in arrays_in(expected)):
        return Agreement(found)
    ours, theirs = _fits_single(actual), _fits_single(expected)
    rtol = RTOL[4] if ours != theirs else UNSIGNALLED_SINGLE_RTOL
    if (ours and theirs) or difference(actual, expected, replace(tolerance, rtol=rtol)):
        return Agreement(found)
    return Agreement(single="reference" if theirs else "variant")


def _fits_single(output: Any) -> bool:
    """Whether every number is a float32 exactly, as a float64 result almost never is."""
    samples = [sample_of(array).real for array in arrays_in(output) if real_width(array.dtype)]
    with np.errstate(over="ignore"):
        return all(np.array_equal(s.astype(np.float32), s, equal_nan=True) for s in samples)


def subnormal_share(output: Any) -> float:
    shares = [0.0]
    for array in arrays_in(output):
        if real_width(array.dtype) and array.size:
            sizes = np.abs(sample_of(array))
            shares.append(float(np.mean((sizes > 0) & (sizes < np.finfo(sizes.dtype).tiny))))
    return max(shares)
