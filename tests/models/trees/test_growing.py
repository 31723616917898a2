import numpy as np
import pytest
from models.trees.nodes import EVERY_CUT, SIZE, Node, walk

from foldwise.models.trees.forest import Tree
from foldwise.models.trees.growing import grow_tree

RULES = EVERY_CUT._replace(l2=100.0, min_curvature=300.0)
RATE = 0.5


def grow(node, depth, rows, features=(0, 1, 2)):
    gains, rows, features = np.zeros(3), np.array(rows, np.uint32), np.array(features, np.uintp)
    kinds = np.full(3, SIZE), np.zeros(3, bool)
    grown = grow_tree(
        node.bins, rows, node.packed, features, *kinds, RULES, depth, RATE, node.width, gains
    )
    return Tree(*grown), gains


def recursive_values(node, depth):
    """Each row's leaf value, and the tree's total gain."""
    right = max(node.numeric_splits(), key=lambda split: node.gain(split, RULES))
    value = -RATE * node.slope.sum(axis=0) / (node.curvature.sum(axis=0) + RULES.l2)
    values, gain = np.tile(value, (len(right), 1)), node.gain(right, RULES)
    if depth == 0 or gain <= 0:
        return values, 0.0
    for side in (right, ~right):
        values[side], below = recursive_values(node.take(side), depth - 1)
        gain += below
    return values, gain


@pytest.mark.parametrize("depth", [1, 3, 12])
@pytest.mark.parametrize("outputs", [1, 3])
def test_a_tree_matches_one_grown_by_recursion(outputs, depth):
    node, rows = Node.random(3, outputs), np.arange(10, 110)
    tree, gains = grow(node, depth, rows)
    values, gain = recursive_values(node.take(rows), depth)
    leaves = [walk(tree, row) for row in node.bins[rows]]
    assert tree.values[leaves] == pytest.approx(values, rel=1e-5)
    assert gains.sum() == pytest.approx(gain)
    assert 1 <= tree.depth <= depth


def test_only_the_offered_features_are_used():
    tree, gains = grow(Node.random(0), 4, range(120), features=[2])
    assert set(tree.feature[tree.masks.any(axis=1)]) == {2}
    assert np.flatnonzero(gains).tolist() == [2]


def test_no_rows_give_one_leaf_of_zero():
    tree, _ = grow(Node.random(0), 4, [])
    assert tree.values.tolist() == [[0]]
