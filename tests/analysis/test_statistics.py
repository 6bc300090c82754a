import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from xbench.analysis.statistics import log_interval, verdict
from xbench.units import digits, duration, size

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
ratios = st.lists(st.floats(0.01, 100), min_size=2, max_size=20)


def test_the_interval_is_a_t_interval_on_logs_with_an_allowance_for_stopping():
    logs = np.log([0.74, 0.78, 0.75, 0.77, 0.76])
    expected = stats.ttest_1samp(logs, 0).confidence_interval(0.975)
    assert log_interval(np.exp(logs))[1:] == pytest.approx(np.exp(expected))


@quick
@given(ratios)
def test_swapping_the_sides_mirrors_the_interval_and_the_verdict(values):
    estimate, low, high = log_interval(values)
    assert low <= estimate <= high
    assert log_interval([1 / v for v in values]) == pytest.approx((1 / estimate, 1 / high, 1 / low))
    judged = verdict(estimate, low, high, 0.05)
    mirrored = {"faster": "slower", "slower": "faster"}.get(judged, judged)
    assert verdict(1 / estimate, 1 / high, 1 / low, 0.05) == mirrored


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((0.76, 0.74, 0.78), "faster"),
        ((1.03, 1.02, 1.04), "slower"),
        ((1.02, 1.01, 1.03), "same"),
        ((1.0, 0.97, 1.03), "same"),
        ((1.04, 0.99, 1.09), "undecided"),
        ((2.5, 0.0, math.inf), "undecided"),
        ((0.4, 0.0, math.inf), "undecided"),
        ((20.0, 0.0, math.inf), "slower"),
        ((0.05, 0.0, math.inf), "faster"),
    ],
)
def test_verdicts(interval, expected):
    assert verdict(*interval, 0.05) == expected


def test_a_few_replicates_that_agree_are_not_credited_with_less_than_the_usual_scatter():
    expected = stats.t.interval(0.96, df=2, scale=0.03 / math.sqrt(3))
    assert log_interval([1, 1.001, 1 / 1.001])[1:] == pytest.approx(np.exp(expected))


def test_figures_have_three_digits_and_roll_over_to_the_next_unit():
    assert [duration(ns) for ns in (1.234, 999.6, 1.9e6, 61e9)] == [
        "1.23 ns",
        "1.00 µs",
        "1.90 ms",
        "61.0 s",
    ]
    assert [size(count) for count in (0, 16, 999_999)] == ["0 B", "16 B", "1.00 MB"]
    assert [digits(value) for value in (0.00123456, 9.996, 12345)] == ["0.00123", "10.0", "12,300"]
