from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from models.samples import problem
from models.trees.nodes import walk

from foldwise.models.trees.boosting import BoostedTrees
from foldwise.models.trees.forest import Tree


def small_forest(classes):
    X, y = problem(classes)
    X[::7, 0], X[:, 1] = np.nan, np.arange(len(y)) % 5 + 2 * y
    return BoostedTrees(rounds=6, patience=None, categorical=(1,)).fit(X, y).scorer_, X


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_match_walking_each_row_down_each_tree(classes):
    forest, X = small_forest(classes)
    by_node = forest.feature, forest.child, forest.masks, forest.values
    expected = np.tile(forest.base, (len(X), 1))
    for start, end in pairwise(forest.starts):
        tree = Tree(*(array[start:end] for array in by_node), depth=0)
        expected += tree.values[[walk(tree, row) for row in forest.binning.apply(X)]]
    assert forest.scores(X) == pytest.approx(expected, abs=1e-6)
    assert len(np.unique(expected, axis=0)) > 10


@pytest.mark.parametrize("name", ["feature", "child", "starts"])
def test_indices_that_lead_outside_the_arrays_are_refused(name):
    forest, _ = small_forest(2)
    with pytest.raises(ValueError, match="do not fit"):
        replace(forest, **{name: getattr(forest, name) + 1000})
