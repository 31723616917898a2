from itertools import product

import numpy as np
import pytest
from models.trees.nodes import EVERY_CUT, SIZE, Node

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.splits import find_split


def best_split(node, rules=EVERY_CUT, categorical=False):
    """The kernel's feature, gain and sides by bin, after checking that they agree."""
    goes_right, sample = np.zeros(MAX_BINS, bool), node.sample(categorical=categorical)
    slot, gain = find_split(node.histogram(), sample, rules, goes_right)
    if slot >= 0:
        assert gain == pytest.approx(node.gain(goes_right[node.bins[:, slot]], rules))
    return slot, gain, goes_right


@pytest.mark.parametrize("rules", [EVERY_CUT, EVERY_CUT._replace(l2=500.0, min_hessian=600.0)])
@pytest.mark.parametrize("rows", [12, 120])
def test_numbers_with_missing_values_match_trying_every_cut(rows, rules):
    for seed in range(15):
        node = Node.random(seed, rows)
        expected = max(node.gain(right, rules) for right in node.numeric_splits())
        assert best_split(node, rules)[1] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_categories_match_trying_every_subset(seed):
    node = Node.random(seed)
    subsets = np.array(list(product([False, True], repeat=SIZE)))
    expected = max(node.gain(one[column], EVERY_CUT) for one in subsets for column in node.bins.T)
    assert best_split(node, categorical=True)[1] == pytest.approx(expected)


def test_being_missing_can_be_the_split():
    node = Node.random(0)
    node.gradient[node.bins[:, 1] == 0] += 5000
    slot, _, goes_right = best_split(node, EVERY_CUT._replace(cuts=2, offset=1))
    assert slot == 1
    assert (goes_right[1:] != goes_right[0]).all()


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("majority", [2, 4])
def test_missing_values_that_training_never_met_join_the_majority(majority, categorical):
    bins = np.array([[majority]] * 8 + [[6 - majority]] * 2, np.uint8)
    node = Node(bins, np.where(bins[:, 0] == 2, 100, -100), np.full(10, 10))
    _, _, goes_right = best_split(node, categorical=categorical)
    assert goes_right[0] == goes_right[majority] != goes_right[6 - majority]


def test_levels_must_gain_more_than_their_cost():
    node = Node.random(0)
    gain = best_split(node, categorical=True)[1]
    assert best_split(node, EVERY_CUT._replace(level_cost=gain), categorical=True)[0] == -1


def test_constant_features_are_not_split():
    node = Node.random(0)
    node.bins[:] = [0, 1, 5]
    assert best_split(node)[0] == -1
