"""Every variant of the scientific kernels, against values from outside the implementations."""

import numpy as np
import pytest
from scipy import ndimage, sparse

from catalogue.calls import assert_agrees, call, call_in_place, default_inputs, each_variant

CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])
LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])


@each_variant("jacobi_2d")
def test_jacobi_leaves_a_linear_field_as_it_is(variant):
    field = np.add.outer(2 * np.arange(9.0), 3 * np.arange(14.0)) + 1
    assert_agrees(call_in_place(variant, [field, field, 20]), (field, field), "float64")


@each_variant("jacobi_2d")
@pytest.mark.parametrize("n", [3, 37, 300])
def test_jacobi_averages_five_points_there_and_back(variant, n):
    inputs = default_inputs("jacobi_2d", n=n)
    a, b = (grid.copy() for grid in inputs[:2])
    assert np.array_equal(a, b)
    for to, source in [(b, a), (a, b)] * 20:
        to[1:-1, 1:-1] = ndimage.convolve(source, CROSS / 5)[1:-1, 1:-1]
    assert_agrees(call_in_place(variant, inputs), (a, b), "float64")


@each_variant("spmv")
@pytest.mark.parametrize("n", [1, 2, 300])
def test_spmv_applies_the_five_point_laplacian(variant, n):
    matrix, x = default_inputs("spmv", n=n)
    assert matrix.nnz == 5 * n * n - 4 * n
    assert not call(variant, [matrix, np.ones(n * n)]).reshape(n, n)[1:-1, 1:-1].any()
    expected = ndimage.convolve(x.reshape(n, n), LAPLACIAN, mode="constant")
    assert_agrees(call(variant, [matrix, x]), expected.ravel(), "float64")


@each_variant("spmv")
def test_spmv_does_not_rely_on_symmetry(variant):
    matrix = sparse.csr_array([[1.0, 2, 0], [0, 0, 0], [0, 3, 4], [5, 0, 0]])
    assert_agrees(call(variant, [matrix, np.array([1.0, 10, 100])]), [21, 0, 430, 5], "float64")


@each_variant("nbody")
def test_two_bodies_pull_each_other_by_newtons_law(variant):
    apart = np.array([[0.0, 0, 0], [1, 0, 0]])
    assert_agrees(call(variant, [apart, np.ones(2), 0.0]), [[1, 0, 0], [-1, 0, 0]], "float64")
    # 12 apart and softened by 5 is as if 13 apart.
    offset = np.array([4.0, -8, 8])
    output = call(variant, [np.stack([np.zeros(3), offset]), np.array([2.0, 3]), 5.0])
    assert_agrees(output, np.outer([3, -2], offset) / 13**3, "float64")


@each_variant("nbody")
@pytest.mark.parametrize("n", [1, 37, 200])
def test_accelerations_are_the_slope_of_the_softened_potential(variant, n):
    positions, masses, softening = inputs = default_inputs("nbody", n=n)

    def potential(points):
        squared = ((points[:, None] - positions) ** 2).sum(axis=2)
        return -(masses / np.sqrt(squared + softening**2)).sum(axis=1)

    # A complex step gives the derivative to full precision.
    slopes = [potential(positions + 1e-30j * unit).imag * 1e30 for unit in np.eye(3)]
    assert_agrees(call(variant, inputs), -np.transpose(slopes), "float64", typical=1)
