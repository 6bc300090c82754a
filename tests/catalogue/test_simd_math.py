"""The functions that the tuned loops of both languages inline, against extended precision."""

import numpy as np
import pytest
from scipy.special import erf

from catalogue.calls import function_in, julia, literal, lookup
from xbench.paths import data_root

TURN = 2 * np.arccos(np.longdouble(-1))


def evaluated(language, name, x):
    if language == "julia":
        module = lookup(data_root() / "julia/impls/simd_math.jl", "SimdMath")
        return julia(f"invokelatest(map, invokelatest(getglobal, {module}, :{name}), {literal(x)})")
    pytest.importorskip("numba")
    file = data_root() / "python_impls/simd/simd_math.py"
    function = function_in(file, name)

    @function_in(file, "loop")  # with the freedoms that the variants' loops take
    def apply(x, y):
        for i in range(x.size):
            y[i] = function(x[i])

    apply(x, y := np.empty_like(x))
    return y


pytestmark = [
    pytest.mark.parametrize("language", ["julia", "python"]),
    pytest.mark.parametrize("dtype", ["float32", "float64"]),
]


@pytest.mark.parametrize(
    ("name", "ends"),
    [("exp", [-80]), ("expm1", [-80]), ("log1p", [1]), ("tanh", [-20, 20]), ("log", [2, 1e9])],
)
def test_a_function_gives_up_only_a_few_last_places(name, ends, language, dtype):
    x = np.outer(ends, np.geomspace(1e-9, 1, 5000)).astype(dtype).ravel()
    expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    np.testing.assert_array_max_ulp(evaluated(language, name, x), expected, 4)


@pytest.mark.parametrize("name", ["cos2pi", "sin2pi", "erf"])
def test_a_bounded_function_is_off_by_a_few_last_places_of_one(name, language, dtype):
    x = np.linspace(-4, 4, 5001, dtype=dtype)
    expected = erf(x.astype(float)) if name == "erf" else getattr(np, name[:3])(TURN * x)
    assert np.abs(evaluated(language, name, x) - expected).max() <= 5 * np.finfo(dtype).eps


def test_the_logarithm_is_nan_outside_its_range_and_never_a_wrong_number(language, dtype):
    x = np.array([0, -1, np.inf, np.nan, np.finfo(dtype).smallest_subnormal], dtype)
    assert np.isnan(evaluated(language, "log", x)).all()
