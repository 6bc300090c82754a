"""Rewrites an output in the reference's conventions: what `--up-to` allows.

Each only rearranges. The usual check then judges every element, so a rearrangement that is wrong
can refuse a right answer, and never pass a wrong one. docs/checking.md gives the rules.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import Any, Literal

import numpy as np

from xbench.agreement.compare import schur
from xbench.agreement.compare.array_pairs import Array, Labelled
from xbench.agreement.compare.fields import Field, fields
from xbench.agreement.compare.matching import matching_order
from xbench.agreement.compare.rounding import finite_sizes, largest, widened
from xbench.model.cases import Convention

MOST_LAYOUTS = 64  # that are tried, of an output with many matrices
NARROW = 4  # a matrix of up to this many columns may have indices in only some of them
MATCHES = 1e-9  # a mean distance so small that no other layout need be tried

Layout = Sequence[tuple[Field, int]]  # each field, and the axis along which its items lie


@dataclass(frozen=True)
class Conventions:
    allowed: Collection[Convention | Literal["schur"]] = ()  # only a factorisation asks for that
    shifts: tuple[int, ...] = (1, -1)  # how far the variant's indices may be above the reference's

    def applied(self, actual: Any, expected: Any) -> tuple[Labelled, Labelled]:
        """Both by fields, with `actual` as near to `expected` as these conventions bring it."""
        with np.errstate(all="ignore"):
            if "schur" in self.allowed:
                actual, expected = schur.invariants(actual), schur.invariants(expected)
            found = list(fields(actual, expected))
            if "order" in self.allowed:
                found = list(map(_with_sorted_items, found))
            best, least = found, np.inf
            for layout in islice(self._layouts(found), MOST_LAYOUTS):
                arranged = self._arranged(layout)
                if (distance := sum(map(_distance, arranged))) < least:
                    best, least = arranged, distance
                if least < MATCHES:
                    break
        return (
            Labelled({field.label: _unwrapped(field.actual) for field in best}),
            Labelled({field.label: _unwrapped(field.expected) for field in best}),
        )

    def _layouts(self, found: list[Field]) -> Iterator[Layout]:
        lengths = {len(field.expected) for field in found if field.expected.ndim == 1}
        return product(*(list(product(self._turns(f), self._axes(f, lengths))) for f in found))

    def _turns(self, field: Field) -> list[Field]:
        options = [field]
        if "transpose" in self.allowed and field.actual.ndim > 1:
            options.append(replace(field, actual=field.actual.T))
        fitting = [each for each in options if each.actual.shape == field.expected.shape]
        return [self._shifted(each) for each in fitting] or [field]

    def _axes(self, field: Field, lengths: set[int]) -> list[int]:
        """A matrix goes with a vector beside it, as eigenvectors do with their values."""
        shape = field.expected.shape
        if len(shape) < 2 or not {"order", "sign"} & set(self.allowed):
            return [0]
        ends = [len(shape) - 1, 0]
        return [axis for axis in ends if shape[axis] in lengths] or ends

    def _shifted(self, field: Field) -> Field:
        if "index-base" not in self.allowed:
            return field
        ours, theirs = field.actual, field.expected
        if not field.is_numeric:
            return replace(field, actual=_shifted_lists(ours, theirs, self.shifts))
        if ours.ndim == 2 and 0 < ours.shape[1] <= NARROW < len(ours):
            columns = [_shifted(a, e, self.shifts) for a, e in zip(ours.T, theirs.T, strict=True)]
            return replace(field, actual=np.column_stack(columns))
        return replace(field, actual=_shifted(ours, theirs, self.shifts))

    def _arranged(self, layout: Layout) -> list[Field]:
        if any(field.actual.shape != field.expected.shape for field, _ in layout):
            return [field for field, _ in layout]
        if "order" in self.allowed:
            layout = _ordered(layout, unsigned="sign" in self.allowed)
        return _signed(layout) if "sign" in self.allowed else [field for field, _ in layout]


def _shifted(ours: Array, theirs: Array, shifts: Sequence[int]) -> Array:
    """Whole numbers all move by one, or none does. A negative one may stay: it marks "none"."""
    if not (ours.size and _is_whole(ours) and _is_whole(theirs)):
        return ours
    signed = ours.astype(np.int64) if ours.dtype.kind in "iu" else ours
    wanted = np.sort(theirs, axis=None)
    for shift in shifts:
        for moved in (signed - shift, np.where(signed < 0, signed, signed - shift)):
            if np.array_equal(np.sort(moved, axis=None), wanted):
                return np.asarray(moved)
    return ours


def _is_whole(array: Array) -> bool:
    return array.dtype.kind in "iuf" and bool(((array % 1 == 0) & (np.abs(array) < 2.0**53)).all())


def _shifted_lists(ours: Array, theirs: Array, shifts: Sequence[int]) -> Array:
    """Lists of indices, of any lengths, move together."""
    if not (_holds_lists(ours) and _holds_lists(theirs)):
        return ours
    mine, other = (np.array(list(chain.from_iterable(side))) for side in (ours, theirs))
    ends = np.cumsum(list(map(len, ours)))[:-1]
    return np.fromiter(np.split(_shifted(mine, other, shifts), ends), object, len(ours))


def _holds_lists(column: Array) -> bool:
    def is_vector(item: Any) -> bool:
        if isinstance(item, np.ndarray):
            return item.ndim == 1
        return isinstance(item, list) and all(isinstance(n, int | float) for n in item)

    return column.ndim == 1 and len(column) > 0 and all(map(is_vector, column))


def _with_sorted_items(field: Field) -> Field:
    """In lists of differing lengths, such as neighbours, the order is free within each too."""
    if field.is_numeric or not (_holds_lists(field.actual) and _holds_lists(field.expected)):
        return field
    sides = (field.actual, field.expected)
    return Field(field.label, *(np.fromiter(map(np.sort, s), object, len(s)) for s in sides))


def _ordered(layout: Layout, unsigned: bool) -> Layout:
    """Fields of one length are rearranged together, so that what belonged together still does."""
    groups: dict[int, list[tuple[Field, int]]] = {}
    for field, axis in sorted(layout, key=lambda each: each[0].expected.ndim):
        if field.expected.ndim and field.expected.size:
            groups.setdefault(field.expected.shape[axis], []).append((field, axis))
    moved: dict[str, Field] = {}
    for count, group in groups.items():
        columns = chain.from_iterable(_columns(field, axis, unsigned) for field, axis in group)
        order = matching_order(columns, count)
        moved |= {f.label: replace(f, actual=f.actual.take(order, axis)) for f, axis in group}
    return [(moved.get(field.label, field), axis) for field, axis in layout]


def _columns(field: Field, axis: int, unsigned: bool) -> Iterator[tuple[Array, Array]]:
    ours, theirs = (_items(side, axis) for side in (field.actual, field.expected))
    if unsigned and field.expected.ndim > 1 and _has_signs(field):
        ours, theirs = np.abs(ours), np.abs(theirs)
    return zip(ours.T, theirs.T, strict=True)


def _items(array: Array, axis: int) -> Array:
    """As a matrix with a row for each item along `axis`."""
    return np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1)


def _has_signs(field: Field) -> bool:
    kinds = {field.actual.dtype.kind, field.expected.dtype.kind}
    return kinds <= set("fc") and field.expected.size > 1


def _signed(layout: Layout) -> list[Field]:
    """The kth vector of each matrix turns with the kth of the others, so that a product of factors
    is unchanged. Beside a matrix, a lone vector holds values, and keeps its sign."""
    turning = [(field, axis) for field, axis in layout if _has_signs(field)]
    turning = [each for each in turning if each[0].expected.ndim > 1] or turning
    shared, turned = np.empty(0), dict[str, Field]()
    for field, axis in turning:
        ours, theirs = field.actual, field.expected
        others = tuple(each for each in range(ours.ndim) if each != axis or ours.ndim == 1)
        overlap = np.nansum(widened(ours).conj() * theirs, axis=others, keepdims=True)
        own = np.where(np.isfinite(overlap) & (overlap != 0), overlap / np.abs(overlap), 1).ravel()
        common = shared[: len(own)]
        # A right factor is a conjugate transpose, so its phases go the other way.
        common = min(common, common.conj(), key=lambda c: np.abs(c - own[: len(c)]).sum())
        phases = np.concatenate([common, own[len(common) :]])
        shared = np.concatenate([shared, own[len(shared) :]])
        precision = np.result_type(ours.dtype, np.complex64 if np.iscomplexobj(phases) else bool)
        turned[field.label] = replace(
            field, actual=(ours * phases.reshape(overlap.shape)).astype(precision)
        )
    return [turned.get(field.label, field) for field, _ in layout]


def _distance(field: Field) -> float:
    ours, theirs = field.actual, field.expected
    if ours.shape != theirs.shape or not (field.is_numeric and theirs.size):
        return 0  # no layout changes it
    return float(finite_sizes(widened(ours) - widened(theirs)).mean() / (largest(theirs) or 1))


def _unwrapped(array: Array) -> Any:
    return array.tolist() if array.dtype.kind == "O" else array
