import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.reading.numerals import decimal_mark, to_numbers


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("+1e3", ".", 1000),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("0,125", None, 0.125),
        ("1 234 567,5", ",", 1234567.5),
        ("-$1,200.50", ".", -1200.5),
        ("(20)", ".", -20),
        ("20-", ".", -20),
        ("15%", ".", 0.15),
        ("\uff11\uff12", ".", 12),
        ("1,2,3", ".", np.nan),
        ("2024-01-31", ".", np.nan),
        ("1-2", ".", np.nan),
    ],
)
def test_spellings(text, mark, number):
    np.testing.assert_equal(to_numbers(np.array([text], object), mark)[0], number)


@pytest.mark.parametrize(
    ("cells", "mark"),
    [(["1,5", "1.234"], ","), (["1.5", "1,234"], "."), (["1,234"], None), (["1,5", "1.5"], None)],
)
def test_only_clear_cells_decide_the_decimal_mark(cells, mark):
    assert decimal_mark(np.array(cells, object)) == mark


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_is_read_back_exactly_with_either_mark(number):
    assert to_numbers(np.array([repr(number)], object), ".")[0] == number
    assert to_numbers(np.array([repr(number).replace(".", ",")], object), ",")[0] == number
