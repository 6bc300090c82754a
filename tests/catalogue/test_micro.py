"""Every variant of the Julia Microbenchmarks, against values from outside the implementations."""

import tempfile

import numpy as np
import pytest
from scipy.special import polygamma

from catalogue.calls import (
    assert_agrees,
    call,
    call_in_place,
    case_of,
    default_inputs,
    each_variant,
    function_in,
    julia,
    literal,
    lookup,
)

AWKWARD_INTEGERS = np.array([0, 9, 10, 15, 16, 0xABCDEF, 0x12345678, 2**31, 2**32 - 1])


@each_variant("fibonacci")
def test_fibonacci_has_its_known_values(variant):
    assert call(variant, default_inputs("fibonacci")) == 6765
    assert [call(variant, [n]) for n in range(7)] == [0, 1, 1, 2, 3, 5, 8]


@each_variant("pi_sum")
def test_pi_sum_gives_each_repeat_its_own_sum(variant):
    (lengths,) = default_inputs("pi_sum")
    assert lengths.tolist() == [10_000] * 500
    assert_agrees(call(variant, [lengths[:2]]), [1.644834071848065] * 2, "float64")
    lengths = np.array([1, 2, 37, 70_000])  # the last one's square needs over 32 bits
    assert_agrees(call(variant, [lengths]), np.pi**2 / 6 - polygamma(1, lengths + 1), "float64")


@each_variant("quicksort")
def test_quicksort_sorts_in_place(variant):
    (x,) = default_inputs("quicksort")
    assert x.shape == (5000,)
    rising = np.arange(50.0)
    for given in (x, x[:1], x[:2], x[:37], np.floor(3 * x[:99]), rising, -rising, np.ones(20)):
        (after,) = call_in_place(variant, [given])
        assert np.array_equal(after, np.sort(given))


@each_variant("parse_integers")
def test_parse_integers_gives_back_its_input(variant):
    (numbers,) = default_inputs("parse_integers")
    assert numbers.shape == (50_000,) and 2**31 < numbers.max() < 2**32
    for given in (numbers, AWKWARD_INTEGERS):
        assert call(variant, [given]).tolist() == given.tolist()


@pytest.mark.parametrize("name", ["julia/tuned", "python/numba"])
def test_hand_written_digits_are_hexadecimal(name):
    """A round trip alone would also pass through any other code."""
    (variant,) = (v for v in case_of("parse_integers").variants if v.name == name)
    file = variant.function.file

    def digits(number):
        if variant.language == "julia":
            start = f"invokelatest({lookup(file, 'write_hex!')}, text, {number})"
            return julia(f"let text = zeros(UInt8, 16); text[{start}:end] end")
        pytest.importorskip("numba")
        text = np.zeros(16, np.uint8)
        return text[function_in(file, "write_hex")(text, number) :]

    for number in AWKWARD_INTEGERS.tolist():
        assert digits(number).tobytes() == b"%x" % number


@each_variant("mandelbrot")
def test_mandelbrots_counts_have_their_known_sum(variant):
    inputs = default_inputs("mandelbrot")
    counts = call(variant, inputs)
    assert (counts.shape, counts.sum()) == ((26, 21), 14791)
    assert np.array_equal(counts, call(case_of("mandelbrot").reference, inputs))
    # −2 and i stay on bounded orbits; 1 goes to 2 and then 5, and 1 + i to 1 + 3i.
    few = call(variant, [np.array([-2.0, 0.0, 1.0]), np.array([0.0, 1.0]), 7])
    assert few.tolist() == [[7, 0], [7, 7], [2, 1]]


@each_variant("matrix_statistics")
def test_matrix_statistics_are_those_of_singular_values_to_the_eighth(variant):
    (blocks,) = default_inputs("matrix_statistics")
    a, b, c, d = blocks.swapaxes(0, 1)
    expected = []
    for matrices in (np.block([a, b, c, d]), np.block([[a, b], [c, d]])):
        traces = (np.linalg.svdvals(matrices) ** 8).sum(axis=1)
        expected.append(traces.std(ddof=1) / traces.mean())
    assert len(blocks) == 1000 and all(0.5 < value < 1 for value in expected)
    assert_agrees(call(variant, [blocks]), tuple(expected), "float64")


@each_variant("matrix_multiply")
def test_matrix_multiply_takes_rows_times_columns(variant):
    a, b = np.array([[1.0, 2], [3, 4]]), np.array([[5.0, 6], [7, 8]])
    assert_agrees(call(variant, [a, b]), [[19, 22], [43, 50]], "float64")
    a, b = default_inputs("matrix_multiply", n=37)
    assert_agrees(call(variant, [a, b]), (a[:, :, None] * b).sum(axis=1), "float64")


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    """Where both languages make their temporary files."""
    usual = tempfile.gettempdir()
    julia(f'ENV["TMPDIR"] = {literal(str(tmp_path))}; 0')
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield tmp_path
    julia(f'ENV["TMPDIR"] = {literal(usual)}; 0')


@each_variant("print_to_file")
def test_print_to_file_writes_its_lines_and_leaves_no_file(variant, temporary_folder):
    def written(n):
        return call(variant, [n]).tobytes()

    assert written(3) == b"1 2\n2 3\n3 4\n"
    for n in (1, 9, 10, 99, *default_inputs("print_to_file")):
        assert written(n) == b"".join(b"%d %d\n" % (i, i + 1) for i in range(1, n + 1))
    assert list(temporary_folder.iterdir()) == []
