import numpy as np
import pytest
from models.trees.nodes import EVERY_CUT, Node, walk

from foldwise.models.trees.growing import grow_tree

RULES = EVERY_CUT._replace(l2=100.0, min_hessian=300.0)


def grow(node, depth, rows=None, features=None):
    return grow_tree(node.sample(rows, features), RULES._replace(depth=depth))


def by_recursion(node, rows, depth):
    """The rows of each leaf, and the tree's total gain."""
    own = node.take(rows)
    right = max(own.numeric_splits(), key=lambda split: own.gain(split, RULES))
    leaves, gain = [], own.gain(right, RULES)
    if depth == 0 or gain <= 0:
        return [rows.tolist()], 0.0
    for side in (right, ~right):
        more, below = by_recursion(node, rows[side], depth - 1)
        leaves, gain = leaves + more, gain + below
    return leaves, gain


@pytest.mark.parametrize("depth", [1, 3, 12])
def test_a_tree_matches_one_grown_by_recursion(depth):
    node, rows = Node.random(3), np.arange(10, 110)
    grown = grow(node, depth, rows)
    leaves, gain = by_recursion(node, rows, depth)
    reached = np.array([walk(grown, row) for row in node.bins[rows]])
    assert sorted(rows[reached == leaf].tolist() for leaf in set(reached)) == sorted(leaves)
    assert grown.gain.sum() == pytest.approx(gain)
    assert 1 <= grown.depth <= depth


def test_only_the_offered_features_are_used():
    node = Node.random(0)
    grown = grow(node, 4, features=[2])
    others = np.arange(node.bins.shape[1]) != 2
    node.bins[:, others] = node.bins[::-1, others]
    again = grow(node, 4, features=[2])
    assert grown.gain.any() and np.array_equal(grown.goes_right, again.goes_right)


def test_no_rows_give_one_leaf():
    assert grow(Node.random(0), 4, rows=[]).child.tolist() == [0]
