from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xbench.errors import XbenchError
from xbench.spec import expressions, values
from xbench.spec.inputs import InputRecipe
from xbench.spec.options import OPTIONS

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def value_of(text, **params):
    return expressions.evaluate(expressions.parse(text), params)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e5", [100_000]),
        ("100_000", [100_000]),
        ("10, 1E+3,10,", [10, 1000]),
        ("1..4", [1, 2, 3, 4]),
        ("100..450+100", [100, 200, 300, 400]),
        ("1e+1..1e+2+45", [10, 55, 100]),
        ("10..1e4x10", [10, 100, 1000, 10_000]),
        ("1..1000*10", [1, 10, 100, 1000]),
        ("1..6x1.5", [1, 2, 3, 5]),
        ("0.1..0.4+0.1", [0.1, 0.2, 0.3, 0.4]),
        ("1,8..32x2", [1, 8, 16, 32]),
        ("9007199254740993", [2**53 + 1]),
    ],
)
def test_lists_and_ranges_give_their_values(text, expected):
    found = values.numbers(text)
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("100,000", "Write thousands as"),
        ("10..1", "rising range"),
        ("1..10x1", "rising range"),
        ("0..10x2", "rising range"),
        ("1..10+0", "rising range"),
        ("1..1e18", "limit is 100,000"),
        ("1..1e9x1.0000001", "limit is 100,000"),
        ("nan", "finite"),
        ("1e999999999", "finite"),
        ("ten", "not a number"),
        (",", "empty"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(text, message):
    with pytest.raises(XbenchError, match=message):
        values.numbers(text)


def test_shares_and_times_take_their_usual_spellings():
    assert values.fraction("3%") == values.fraction(0.03) == 0.03
    assert [values.seconds(text) for text in (90, "90s", "1.5m", "1.5 min")] == [90] * 4
    assert values.seconds("200ms") == 0.2
    with pytest.raises(XbenchError, match="3% or"):
        values.fraction("3")


@seeded
@given(st.integers(-99, 99), st.integers(1, 99), st.integers(0, 5))
def test_arithmetic_agrees_with_python(a, b, c):
    assert value_of("2*a**c + a//b - a%b", a=a, b=b, c=c) == 2 * a**c + a // b - a % b
    assert value_of("max(a, b^2) + ceil(a/b)", a=a, b=b) == max(a, b**2) - (-a // b)


@seeded
@given(st.integers(1, 10**6), st.integers(2, 10), st.integers(0, 12))
def test_a_geometric_range_includes_an_end_that_it_reaches(first, factor, steps):
    expected = [first * factor**step for step in range(steps + 1)]
    assert values.numbers(f"{first}..{expected[-1]}x{factor}") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('made', 'w')", "not arithmetic"),
        ("n.real", "not arithmetic"),
        ("[n]", "not arithmetic"),
        ("9**9**9", "too large"),
        ("2**63", "too large"),
        ("'a' * 10**9", "is the text"),
        ("1 // (n - 2)", "has no value"),
        ("(-n) ** 0.5", "has no value"),
        ("1+" * 300 + "1", "limit is 500"),
        ("nn", "Did you mean 'n'"),
        ("2n", "cannot be read"),
    ],
)
def test_an_expression_is_arithmetic_within_limits(text, message, here):
    with pytest.raises(XbenchError, match=message):
        value_of(text, n=2)
    assert not (here / "made").exists()


PIECES = [*"0123456789.,+-*/%^()x_e= '", "..", "**", "n", "uniform(", "low=", "min(", "ms", "\0"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=10))
def test_any_text_is_either_read_or_refused_without_a_crash(tmp_path_factory, text):
    recipe = InputRecipe("x", tmp_path_factory.getbasetemp(), "--input x", text=text)
    with suppress(XbenchError):
        assert recipe.at({"n": 3}).name == "x"
    for parse in (option.read for option in OPTIONS.values()):
        with suppress(XbenchError):
            assert parse(text) is not None
