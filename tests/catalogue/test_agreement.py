"""Every variant against its workload's reference, which test_reference_values.py anchors."""

import functools

import pytest

from catalogue.calls import WORKLOADS, assert_agrees, call, case_of, inputs_of, variants

# The default, then 1, odd, and not square either way round.
SIZES = {
    "n": [{}, {"n": 1}, {"n": 2}, {"n": 37}],
    "rows": [
        {},
        {"rows": 1, "cols": 1},
        {"rows": 37, "cols": 1},
        {"rows": 1, "cols": 37},
        {"rows": 7, "cols": 19},
    ],
    "batch": [
        {},
        {"batch": 1, "length": 1},
        {"batch": 3, "length": 37, "strength": 0.3},
        {"batch": 2, "length": 5000},
        {"batch": 256, "length": 100},
    ],
    "height": [{}, {"height": 1, "width": 1}, {"height": 37, "width": 50}],
}
CHOICES = {
    "axis": [{"axis": 1}, {"axis": 2}],
    "kind": [{"kind": "instance"}, {"kind": "channel"}, {"kind": "channel", "channels": 1}],
}


def cases(workload, mode):
    """The sizes in the workload's own precision, and the last in the other."""
    default = case_of(workload, mode)
    (sizes,) = (SIZES[name] for name in default.params if name in SIZES)
    choices = next((CHOICES[name] for name in default.params if name in CHOICES), [{}])
    other = "float32" if default.dtype == "float64" else "float64"
    tried = [*((size, default.dtype) for size in sizes), (sizes[-1], other)]
    if "rows" in default.params and mode == "forward":
        del tried[0]  # an activation's gradient runs its forward code on the million elements
    if mode == "task":
        del tried[-1]  # Libtask compiles for seconds at each precision
    for size, dtype in tried:
        for choice in choices:
            yield case_of(workload, mode, params=size | choice, dtype=dtype)


@functools.lru_cache(maxsize=1)
def expectations(workload, mode):
    found = []
    for case in cases(workload, mode):
        inputs = inputs_of(case)
        found.append((case, inputs, call(case.reference, inputs)))
    return found


@pytest.mark.parametrize(("workload", "mode", "variant"), variants(WORKLOADS))
def test_a_variant_agrees_at_default_and_awkward_sizes(workload, mode, variant):
    tried = expectations(workload, mode)
    if variant.framework == "jax":  # it compiles anew for each shape, and has no edge loops of ours
        tried = tried[-1:]
    for case, inputs, expected in tried:
        print(case.params, case.dtype)
        wrt = len(case.gradient.wrt) if case.gradient else 0
        assert_agrees(call(variant, inputs, wrt), expected, case.dtype)
