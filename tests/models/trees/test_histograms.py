import numpy as np
from models.trees.nodes import SIZE, Node


def test_sums_match_a_loop_over_the_chosen_rows_and_features():
    node, rows, features = Node.random(0), range(5, 100, 2), [0, 2]
    gradient, hessian = np.zeros((2, len(features), SIZE), int)
    for row in rows:
        for slot, feature in enumerate(features):
            gradient[slot, node.bins[row, feature]] += node.gradient[row]
            hessian[slot, node.bins[row, feature]] += node.hessian[row]
    summed_gradient, summed_hessian = np.divmod(node.histogram(rows, features), 2**32)
    assert (summed_gradient == gradient.ravel()).all()
    assert (summed_hessian == hessian.ravel()).all()


def test_a_parent_less_one_child_is_exactly_the_other_in_any_order():
    node, rows = Node.random(1), np.random.default_rng(0).permutation(120)
    parent, left, right = (
        node.histogram(part, [0, 1, 2]) for part in (range(120), rows[:50], rows[50:])
    )
    assert (parent - left == right).all()
