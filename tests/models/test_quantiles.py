import numpy as np

from foldwise.models.quantiles import quantiles


def test_equal_counts_give_equal_shares_with_both_ends():
    assert quantiles(np.arange(100), np.ones(100), 4).tolist() == [0, 24, 49, 74, 99]


def test_a_few_values_are_all_kept():
    assert quantiles(np.arange(5), np.array([1, 99, 1, 1, 1]), 4).tolist() == [0, 1, 2, 3, 4]


def test_a_very_common_value_counts_for_one_share():
    marks = quantiles(np.arange(901), np.array([9000] + [1] * 900), 10)
    assert np.abs(marks - np.arange(0, 901, 100)).max() <= 2
