import numpy as np
import pytest

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.deep_trees import Examples, Limits, Luck, grow_deep_tree

ROWS, FEATURES, RANKS = 80, 3, 40


def examples_of(kind):
    """The examples, sorted by label, and their targets written out in full."""
    rng = np.random.default_rng(0)
    ranks = rng.integers(RANKS, size=(FEATURES, ROWS), dtype=np.uint8)
    weight = rng.uniform(0.2, 2, ROWS).astype(np.float32)
    if kind == "classes":
        label, amounts = np.sort(rng.integers(5, size=ROWS)), np.ones((ROWS, 1))
        targets = np.eye(5)[label]
    else:
        label, amounts = np.zeros(ROWS), rng.normal(size=(ROWS, 2))
        targets = amounts
    arrays = label.astype(np.uint32), amounts.astype(np.float32)
    return Examples(ranks, weight, *arrays, targets.shape[1]), targets


def nodes_of(examples, best, depth=ROWS, min_split=2):
    """For each node, its rows, its depth, and its feature and cut or its values; and the gains."""
    luck, gains = Luck(*np.random.default_rng(1).random((2, 200), np.float32)), np.zeros(FEATURES)
    histogram = np.zeros((MAX_BINS, 1 + examples.outputs)) if best else None
    rows, limits = np.arange(ROWS, dtype=np.uint32), Limits(depth, min_split, FEATURES)
    branches, leaves = grow_deep_tree(examples, rows, limits, luck, histogram, gains)
    splits, ends, waiting = [], [], [(0, np.arange(ROWS), 0)]
    while waiting:
        node, rows, level = waiting.pop()
        if (child := branches.child[node]) == node:
            entries = slice(*leaves.starts[node : node + 2])
            values = np.bincount(leaves.outputs[entries], leaves.values[entries], examples.outputs)
            ends.append((rows, level, values))
            continue
        feature, cut = divmod(int(branches.question[node]) - 1, MAX_BINS)
        right = examples.ranks[feature, rows] > cut
        splits.append((rows, right))
        waiting += [(child, rows[~right], level + 1), (child + 1, rows[right], level + 1)]
    assert branches.depth == max(level for _, level, _ in ends)
    return splits, ends, gains


def squared_error(targets, weight, rows):
    if not len(rows):
        return 0.0
    mean = np.average(targets[rows], axis=0, weights=weight[rows])
    return weight[rows] @ ((targets[rows] - mean) ** 2).sum(axis=1)


def gain(targets, weight, rows, right):
    whole, *sides = (squared_error(targets, weight, r) for r in (rows, rows[right], rows[~right]))
    return whole - sum(sides)


@pytest.mark.parametrize("best", [False, True])
@pytest.mark.parametrize("kind", ["classes", "amounts"])
def test_leaves_hold_weighted_means_and_gains_are_falls_in_squared_error(kind, best):
    examples, targets = examples_of(kind)
    splits, ends, gains = nodes_of(examples, best, depth=4, min_split=12)
    for rows, level, values in ends:
        mean = np.average(targets[rows], axis=0, weights=examples.weight[rows])
        assert values == pytest.approx(mean, abs=1e-6)
        assert level == 4 or len(rows) < 12 or np.ptp(targets[rows], axis=0).max() == 0
    assert min(len(rows) for rows, _ in splits) >= 12
    expected = sum(gain(targets, examples.weight, *split) for split in splits)
    assert gains.sum() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", ["classes", "amounts"])
def test_the_best_cut_matches_trying_every_one(kind):
    examples, targets = examples_of(kind)
    for rows, right in nodes_of(examples, best=True, min_split=10)[0]:
        cuts = (ranks > cut for ranks in examples.ranks[:, rows] for cut in np.unique(ranks))
        most = max(gain(targets, examples.weight, rows, one) for one in cuts)
        assert gain(targets, examples.weight, rows, right) == pytest.approx(most, rel=1e-5)


@pytest.mark.parametrize("best", [False, True])
def test_a_tree_grows_until_its_leaves_are_pure_and_no_further(best):
    examples, _ = examples_of("classes")
    splits, ends, _ = nodes_of(examples, best)
    assert all(len(set(examples.label[rows])) == 1 for rows, _, _ in ends)
    assert all(len(set(examples.label[rows])) > 1 for rows, _ in splits)
