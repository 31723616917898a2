from dataclasses import replace

import numpy as np
import pytest

from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.ensemble import Ensemble
from foldwise.models.trees.tree import masks_of

X = np.random.default_rng(0).normal(size=(600, 4))


def random_nodes(outputs):
    """Trees of any shape and numbering, one a lone leaf, with a mask and values at every node."""
    rng, children, depths = np.random.default_rng(1), [], []
    for splits in (12, 0, 1, 30):
        child, depth = [0], [0]
        for _ in range(splits):
            node = rng.choice([one for one, own in enumerate(child) if own == one])
            child[node], depth = len(child), [*depth, depth[node] + 1, depth[node] + 1]
            child += [len(child), len(child) + 1]
        children.append(np.uint32(child))
        depths.append(max(depth))
    is_split = np.concatenate([child != np.arange(len(child)) for child in children])
    values = rng.normal(size=(len(is_split), outputs)) * (
        rng.random((len(is_split), outputs)) < 0.7
    )
    return {
        "binning": Binning.fit(X, []),
        "base": np.arange(outputs, dtype=np.float32),
        "feature": rng.integers(4, size=len(is_split), dtype=np.uint32),
        "child": np.concatenate(children),
        "masks": masks_of((rng.random((len(is_split), MAX_BINS)) < 0.5) & is_split[:, None]),
        "values": values.astype(np.float32),
        "depths": np.array(depths),
        "starts": np.cumsum([0, *map(len, children)]),
        "gains": np.zeros(4),
    }


def walked(binning, base, feature, child, masks, values, starts, **_):
    scores = np.tile(base, (len(X), 1))
    for total, row in zip(scores, binning.apply(X), strict=True):
        for root in starts[:-1]:
            node = root
            while root + child[node] != node:
                word, bit = divmod(int(row[feature[node]]), 64)
                node = root + child[node] + (int(masks[node, word]) >> bit & 1)
            total += values[node]
    return scores


@pytest.mark.parametrize("outputs", [1, 3])
def test_packed_trees_score_exactly_as_walking_each_row_down_each_tree(outputs):
    nodes = random_nodes(outputs)
    assert (Ensemble.of_nodes(**nodes).scores(X) == walked(**nodes)).all()


def test_averaging_divides_the_leaves_and_loses_little():
    whole = Ensemble.of_nodes(**random_nodes(3))
    expected = whole.base + (whole.scores(X) - whole.base) / 4
    assert whole.averaged(4).scores(X) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["depths", "question", "feature", "leaf_sizes", "leaf_outputs"])
def test_indices_that_lead_outside_the_arrays_are_refused(name):
    ensemble = Ensemble.of_nodes(**random_nodes(3))
    places = getattr(ensemble, name)
    for damaged in (places + np.uint32(1000), -places.astype(int), places[1:]):
        with pytest.raises(ValueError, match="do not fit"):
            replace(ensemble, **{name: damaged})


@pytest.mark.parametrize("name", ["is_split", "masks", "leaf_values"])
def test_arrays_that_are_cut_short_are_refused(name):
    ensemble = Ensemble.of_nodes(**random_nodes(3))
    with pytest.raises(ValueError, match="do not fit"):
        replace(ensemble, **{name: getattr(ensemble, name)[1:]})


def test_a_node_that_is_its_own_ancestor_is_refused():
    nodes = random_nodes(1)
    nodes["child"][1] = 0
    with pytest.raises(ValueError, match="do not fit"):
        Ensemble.of_nodes(**nodes)
