"""Values from outside the implementations, so that both languages cannot be wrong together."""

import numpy as np
import pytest
from scipy.optimize import rosen

from catalogue.calls import assert_agrees, call, case_of, inputs_of, variants

FIFTHS = np.array([0.1, 0.2, 0.3, 0.4, 0.5])


def each(workload, modes=("forward",)):
    return pytest.mark.parametrize(("workload", "mode", "variant"), variants([workload], modes))


def result_of(variant, mode, inputs):
    """The result, which a task other than ackley's hands out exactly once."""
    output = call(variant, inputs)
    if mode == "task":
        (output,) = output
    return output


@each("ackley")
def test_ackley_has_its_known_values(workload, mode, variant):
    assert_agrees(call(variant, [FIFTHS]), 3.1831579464839312, "float64")
    assert abs(call(variant, [np.zeros(5)])) < 1e-14


@each("ackley", ["gradient"])
def test_ackleys_gradient_is_its_slope_times_the_incoming_gradient(workload, mode, variant):
    def ackley(x):
        radius, cosine = np.sqrt(np.mean(x * x)), np.mean(np.cos(2 * np.pi * x))
        return -20 * np.exp(-0.2 * radius) - np.exp(cosine)

    # A complex step gives the derivative to full precision.
    slopes = np.array([ackley(FIFTHS + 1e-30j * unit).imag * 1e30 for unit in np.eye(5)])
    output = call(variant, [FIFTHS, np.float64(-2)])
    assert_agrees(output, (3.1831579464839312, -2 * slopes), "float64")


@each("ackley", ["task"])
def test_ackleys_task_hands_out_the_running_sum_of_squares(workload, mode, variant):
    assert_agrees(call(variant, [FIFTHS]), [0.01, 0.05, 0.14, 0.30, 0.55], "float64")


@each("rosenbrock", ["forward", "task"])
def test_rosenbrock_has_its_known_value_and_scipys(workload, mode, variant):
    assert_agrees(result_of(variant, mode, [FIFTHS]), 33.84, "float64")
    x = np.random.default_rng(0).random(20_001)
    assert_agrees(result_of(variant, mode, [x]), rosen(x), "float64")


@pytest.mark.parametrize(
    ("workload", "mode", "variant"), variants(["ackley", "rosenbrock"], ["forward"])
)
def test_a_long_float32_sum_stays_accurate(workload, mode, variant):
    x = np.random.default_rng(0).random(3_000_000, np.float32)
    expected = call(case_of(workload).reference, [x.astype(np.float64)])
    assert_agrees(call(variant, [x]), expected, "float32")


@each("matrix_test", ["forward", "task"])
def test_matrix_test_fills_its_matrices_column_by_column(workload, mode, variant):
    result = result_of(variant, mode, [np.arange(1.0, 20_101), 100])
    assert result[0, 1] == pytest.approx(22.339447965939524, rel=1e-14)


@each("neural_net", ["forward", "task"])
def test_neural_net_has_its_known_value(workload, mode, variant):
    inputs = [[0.1, 0.2], [0.3, 0.4]], [[0.5, -0.6], [0.7, 0.8]], [1.0, -0.5], [1.0, 2.0]
    result = result_of(variant, mode, [np.array(value) for value in inputs])
    assert_agrees(result, 0.3923040877002999, "float64")


@each("log_ratio", ["forward", "gradient"])
def test_log_ratio_counts_powers_of_e(workload, mode, variant):
    a, c, incoming = np.array([2.0, 3.0]), np.array([1.0, 2.0, 4.0, 8.0]), np.array([5.0, -1.0])
    b = c * np.exp([[1, 2, 3, 4], [0, -1, 0, -1]])
    if mode == "forward":
        assert_agrees(call(variant, [a, b, c]), [20, -6], "float64")
    else:
        expected = [20, -6], [50, 2], np.array([[10], [-3]]) / b, -7 / c
        assert_agrees(call(variant, [a, b, c, incoming], wrt=3), expected, "float64")


@each("soft_sort")
def test_soft_sort_has_its_known_values(workload, mode, variant):
    for row, strength, expected in [
        ([5, 1, 2], 1.0, [5 / 3, 8 / 3, 11 / 3]),
        ([5, 1, 2], 0.1, [1, 2, 5]),
        ([5, 1, 2], 0.5, [1, 2.5, 4.5]),
        ([8, 0, 5, 3, 2, 1, 6, 7, 9], 1.0, 5 / 9 + np.arange(9)),
    ]:
        assert_agrees(call(variant, [np.float32([row]), strength]), [expected], "float32")


@each("soft_sort", ["gradient"])
def test_soft_sorts_gradient_averages_each_block_and_undoes_a_stable_sort(workload, mode, variant):
    for row, strength, expected in [
        ([5, 1, 2], 0.5, ([[1, 2.5, 4.5]], [[2.5, 1, 2.5]])),
        ([7, 7, 7], 1.0, ([[7, 7, 7]], [[1, 2, 3]])),  # ties keep their order
        ([0, 1, 1], 1.0, ([[0, 1, 1]], [[1.5, 1.5, 3]])),  # equal neighbours in a + w are pooled
    ]:
        output = call(variant, [np.float32([row]), strength, np.float32([[1, 2, 3]])])
        assert_agrees(output, expected, "float32")


@each("soft_sort")
def test_soft_sort_loses_nothing_to_the_weights_of_a_long_row(workload, mode, variant):
    x = np.random.default_rng(0).uniform(1, 1.5, (1, 5000)).astype(np.float32)
    np.testing.assert_allclose(call(variant, [x, 1.0]), np.sort(x), rtol=2e-7)  # nothing pools


@each("soft_sort")
def test_soft_sort_sorts_few_rows_and_many_of_any_length(workload, mode, variant):
    for shape in [(17, 1), (16, 2), (19, 37), (16, 130), (2, 130)]:
        x = np.random.default_rng(0).integers(-50, 50, shape).astype(np.float32)
        np.testing.assert_allclose(call(variant, [x, 1e-3]), np.sort(x), atol=1e-3)


@each("soft_sort", ["gradient"])
def test_soft_sort_undoes_a_stable_sort_of_a_long_row(workload, mode, variant):
    for length in (300, 2500):
        x = np.float32(np.random.default_rng(0).integers(-300, 300, (1, length)) / 100)
        places = np.arange(length, dtype=np.float32)[None]
        _, gradient = call(variant, [x, 1e-3, places])  # nothing pools
        np.testing.assert_array_equal(gradient, np.argsort(np.argsort(x, kind="stable")))


def test_mobilenet_gives_the_logits_of_torchvisions_model():
    """From torchvision 0.29's mobilenet_v2() in float64, given the same image and weights."""
    case = case_of("mobilenet_v2", dtype="float64")
    image, weights = inputs_of(case)
    assert sum(array.size for array in weights.values()) == 3_487_816
    logits = call(case.reference, [image, weights])
    known = [1.7754049487890378, 0.2806535746654534, 0.6473829893593788, 0.0033537504439001622]
    assert logits.shape == (1000,)
    assert_agrees(logits[[0, 1, 499, 999]], known, "float64")


def test_mobilenets_logits_depend_on_the_image_far_beyond_the_tolerance():
    case = case_of("mobilenet_v2")
    image, weights = inputs_of(case)
    logits, flipped = (call(case.reference, [seen, weights]) for seen in (image, image[::-1]))
    assert np.std(logits - flipped) > 0.02 * np.std(logits)
