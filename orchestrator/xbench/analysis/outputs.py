"""Whether two outputs agree and, if not, where and perhaps why.

An output is an array, an int too large for one, text, None, or a tuple or dict of outputs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

RTOL = {2: 1e-2, 4: 2e-4, 8: 1e-10}  # by the bytes in one real number
BLOCK = 1 << 18  # elements compared at a time, which bounds the memory needed
HINT_LIMIT = 1 << 22


@dataclass(frozen=True)
class Tolerance:
    """An element agrees within rtol × its own size + atol; atol is rtol × the typical size."""

    rtol: float | None = None
    atol: float | None = None
    width: int = 8  # judge as if numbers had at most this many bytes


def real_width(dtype: np.dtype[Any]) -> int | None:
    return {"f": dtype.itemsize, "c": dtype.itemsize // 2}.get(dtype.kind)


def arrays_in(output: Any) -> Iterator[Array]:
    if isinstance(output, np.ndarray):
        yield output
    elif isinstance(output, tuple | dict):
        for item in output.values() if isinstance(output, dict) else output:
            yield from arrays_in(item)


def sample_of(array: Array, count: int = 10_000) -> Array:
    flat = array.ravel(order="K")
    return flat[:: len(flat) // count | 1]


def difference(actual: Any, expected: Any, tolerance: Tolerance, at: str = "result") -> str | None:
    """The first way in which `actual` is not `expected`, in words. Indices count from 0."""
    actual, expected = _alike(actual, expected), _alike(expected, actual)
    if isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray):
        return _array_difference(actual, expected, tolerance, at)
    if isinstance(actual, tuple | dict) and isinstance(expected, tuple | dict):
        return _collection_difference(actual, expected, tolerance, at)
    if type(actual) is type(expected) and actual == expected:
        return None
    found = f"{at} is {_sketch(actual)}, but the reference has {_sketch(expected)}."
    if isinstance(actual, int) and isinstance(expected, int):
        return found + _number_hint(actual, expected)
    return found + (" If it fills a buffer, name that with --output." if actual is None else "")


def _alike(value: Any, other: Any) -> Any:
    """`value` in the form that `other` has, where the languages merely pack things differently."""
    if isinstance(value, np.ndarray) and value.ndim and isinstance(other, tuple):
        return (
            tuple(value[index, ...] for index in range(len(value)))
            if len(value) == len(other)
            else value
        )
    if isinstance(value, np.ndarray) and not value.ndim and isinstance(other, int):
        return int(value) if value.dtype.kind in "biu" else value
    if isinstance(value, int) and isinstance(other, np.ndarray) and other.dtype.kind == "f":
        return np.asarray(float(value) if value.bit_length() < 1024 else np.inf)
    return value


def _sketch(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else f"{value.item():.12g}"
    if isinstance(value, tuple | dict):
        return f"a collection of {len(value)}"
    if isinstance(value, int) and value.bit_length() > 200:
        return f"an integer of {value.bit_length()} bits"
    return "nothing" if value is None else repr(value)[:80]


def _collection_difference(actual: Any, expected: Any, tolerance: Tolerance, at: str) -> str | None:
    if isinstance(actual, dict) and isinstance(expected, dict):
        if odd := sorted(actual.keys() ^ expected.keys()):
            side = "only it" if odd[0] in actual else "only the reference"
            return f"the names in {at} differ: {side} has '{odd[0]}'."
        pairs = [(f"{at}.{name}", actual[name], expected[name]) for name in expected]
    elif len(actual) != len(expected):
        return f"{at} has {len(actual)} items, but the reference has {len(expected)}."
    else:
        ours, theirs = (v.values() if isinstance(v, dict) else v for v in (actual, expected))
        pairs = [(f"{at}[{i}]", a, e) for i, (a, e) in enumerate(zip(ours, theirs, strict=True))]
    return next(filter(None, (difference(a, e, tolerance, where) for where, a, e in pairs)), None)


def _array_difference(actual: Array, expected: Array, tolerance: Tolerance, at: str) -> str | None:
    if actual.shape != expected.shape:
        found = f"{at} has shape {actual.shape}, but the reference has {expected.shape}."
        if actual.shape == expected.shape[::-1]:
            return f"{found} It looks transposed: Julia fills by columns, NumPy by rows."
        gap = np.subtract(actual.shape, expected.shape) if actual.ndim == expected.ndim else [0]
        return found + (" A bound may be off by one." if np.abs(gap).sum() == 1 else "")
    position = _first_mismatch(actual, expected, tolerance)
    if position is None:
        return None
    index = tuple(int(i) for i in np.unravel_index(position, actual.shape))
    where = f"{at}[{', '.join(map(str, index))}] (counting from 0)" if index else at
    ours, theirs = actual[index].item(), expected[index].item()
    digits = "" if isinstance(ours, int) and isinstance(theirs, int) else ".13g"
    found = f"{where} is {ours:{digits}}, but the reference has {theirs:{digits}}."
    return found + (_array_hint(actual, expected, tolerance) or _number_hint(ours, theirs))


def _first_mismatch(actual: Array, expected: Array, tolerance: Tolerance) -> int | None:
    widths = [width for a in (actual, expected) if (width := real_width(a.dtype))]
    exact = not widths and tolerance.rtol is None and tolerance.atol is None
    rtol = RTOL[min(tolerance.width, *widths, 8)] if tolerance.rtol is None else tolerance.rtol
    atol = rtol * _typical_size(expected) if tolerance.atol is None else tolerance.atol
    wide = np.result_type(actual.dtype, expected.dtype, np.float64)
    blocks = np.nditer(
        [actual, expected],
        ["external_loop", "buffered", "zerosize_ok"],
        order="C",
        buffersize=BLOCK,
    )
    done = 0
    for ours, theirs in blocks:
        with np.errstate(all="ignore"):
            agrees = ours == theirs
            if not exact and not agrees.all():
                agrees = np.isclose(ours.astype(wide), theirs.astype(wide), rtol, atol, True)
        if not agrees.all():
            return done + int(np.argmin(agrees))
        done += len(ours)
    return None


def _typical_size(array: Array) -> float:
    """A median, so that one huge element cannot excuse errors in the rest."""
    sizes = np.abs(sample_of(array).astype(np.complex128))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 0.0


def _array_hint(actual: Array, expected: Array, tolerance: Tolerance) -> str:
    if not 1 < actual.size <= HINT_LIMIT or actual.dtype.kind == "b":
        return ""

    def fits(ours: Array, theirs: Array = expected) -> bool:
        return ours.shape == theirs.shape and _first_mismatch(ours, theirs, tolerance) is None

    by_columns = "row against column order: Julia fills and reads by columns, NumPy by rows."
    shape, ours, theirs = actual.shape, actual.ravel(), expected.ravel()
    if fits(actual.T):
        return f" It is the transpose; check {by_columns}"
    if fits(actual.ravel("F").reshape(shape)) or fits(ours.reshape(shape, order="F")):
        return f" It has the same values in another order; check {by_columns}"
    if fits(actual - 1) or fits(actual + 1):
        return " Every element is off by one: Julia's indices start at 1, Python's at 0."
    if actual.size > 3 and (fits(ours[1:], theirs[:-1]) or fits(ours[:-1], theirs[1:])):
        return " It is shifted by one place: an index may be off by one."
    if fits(np.abs(actual), np.abs(expected)):
        return " Only signs differ; if they are arbitrary, pass --check FILE:FUNCTION."
    if fits(np.sort(ours), np.sort(theirs)):
        return f" It has the same values in another order; check {by_columns}"
    if actual.size > 3 and fits(ours[:-1], theirs[:-1]):
        return " Only the last element differs: a bound may be off by one."
    if actual.size > 3 and fits(ours[1:], theirs[1:]):
        return " Only the first element differs: a bound may be off by one."
    if fits(ours[:1], theirs[:1]) and _first_mismatch(ours, theirs, tolerance) == 1:
        return f" The first element agrees and the next does not; check {by_columns}"
    return ""


def _number_hint(ours: complex, theirs: complex) -> str:
    if isinstance(ours, complex) or isinstance(theirs, complex):
        return ""
    small, large = sorted((abs(ours), abs(theirs)))
    if large == float("inf"):
        return " One side overflowed."
    for bits in (64, 32):
        if small <= 2 ** (bits - 1) <= large and small % 1 == 0 and large % 1 == 0:
            return f" A {bits}-bit integer may have overflowed; Python's own integers never do."
    if small % 1 == 0 and large - small == 1:
        return " It is off by one: Julia's indices start at 1, Python's at 0."
    if large < 1e-9:
        return " Both are near zero; if that is all that matters, pass --atol."
    return ""


def has_substance(output: Any) -> bool:
    """Whether an output holds anything to compare: not only None, empty things and NaN."""
    if isinstance(output, np.ndarray):
        if not output.size or not real_width(output.dtype):
            return bool(output.size)
        return not (np.isnan(sample_of(output)).all() and np.isnan(output).all())
    if isinstance(output, tuple | dict):
        return any(map(has_substance, output.values() if isinstance(output, dict) else output))
    return output is not None and output != ""
