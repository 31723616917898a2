import numpy as np
import pytest
from studies import table_of

from foldwise.features.access import Cells, find, tally
from foldwise.features.terms import pair_keys


@pytest.mark.parametrize("keys", [[0, 2, 5], [3, 4], [1, 10**9], [-1, 2]])
@pytest.mark.parametrize("kind", [np.int32, np.int64, float])
def test_find_gives_each_value_its_place_or_minus_one(keys, kind):
    values = [-7, -1, 0, 1, 2, 3, 4, 5, 6, 7, 10**9]
    expected = [keys.index(value) if value in keys else -1 for value in values]
    assert find(np.array(keys, kind), np.array(values, kind)).tolist() == expected


def test_find_knows_every_zero_and_every_nan():
    values = np.array([-0.0, 0.0, np.nan, -np.nan, 1])
    assert find(np.array([0.0, np.nan]), values).tolist() == [0, 0, 1, 1, -1]
    assert find(np.array([-0.0]), values).tolist() == [0, 0, -1, -1, -1]


def test_a_range_includes_its_upper_mark_and_blanks_come_last():
    table = table_of({"x": [-9, 1, 1.5, 2, 9, np.nan]})
    assert Cells(0, True, np.array([1.0, 2.0])).apply(table).tolist() == [0, 0, 1, 1, 2, 3]


def test_a_tally_leaves_out_blanks():
    distinct, counts = tally(np.array([2, np.nan, 1, 2, np.nan]))
    assert (distinct.tolist(), counts.tolist()) == ([1, 2], [1, 2])


def test_keys_of_two_huge_categories_do_not_overflow():
    cells, last = Cells(0, False, np.arange(99_999)), np.array([99_999], np.int32)
    assert pair_keys(last, last, cells, cells).tolist() == [10**10 - 1]


@pytest.mark.parametrize("rows", [np.array([2, 0]), slice(None, None, 2), np.arange(3) > 0])
def test_taken_rows_keep_each_column_contiguous(rows):
    table = table_of({"x": [0, 1, 2], "y": [3, 4, 5]}, {"c": [0, 1, 2], "d": [2, 1, 0]})
    taken = table.take(rows)
    for part, whole in ((taken.numbers, table.numbers), (taken.codes, table.codes)):
        assert part.tolist() == whole[rows].tolist()
        assert part[:, 1].flags.c_contiguous
