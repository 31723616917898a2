import numpy as np
import pytest
from scipy import sparse

from foldwise.models.trees.binning import MAX_BINS, Binning


def fit(column, categorical=False, max_bins=MAX_BINS):
    return Binning.fit(np.array(column, float)[:, None], [0] if categorical else [], max_bins)


def bins_of(binning, column):
    return binning.apply(np.array(column, float)[:, None])[:, 0]


@pytest.mark.parametrize("max_bins", [4, 32, MAX_BINS])
@pytest.mark.parametrize("distinct", [1, 2, 255, 256, 257, 3000])
def test_numbers_match_a_sorted_search(distinct, max_bins):
    column = np.random.default_rng(0).normal(size=distinct)
    binning = fit([*column, np.nan, np.inf], max_bins=max_bins)
    probes = np.array([*column, *binning.edges, -np.inf, np.inf, np.nan])
    expected = np.where(np.isnan(probes), 0, np.searchsorted(binning.edges, probes) + 1)
    assert (bins_of(binning, probes) == expected).all()
    assert expected.max() < binning.sizes[0] <= max_bins


def test_few_values_get_a_bin_each_whatever_their_size():
    column = [-1.7e308, -1, 0, 1e-300, 2e-300, 1.6e308, 1.7e308]
    assert bins_of(fit(column), column).tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_a_very_common_value_leaves_the_other_bins_to_the_rest():
    column = [0] * 9000 + list(range(1, 1001))
    counts = np.bincount(bins_of(fit(column, max_bins=22), column))[2:]
    assert len(counts) >= 18
    assert counts.max() < 100


def test_rare_and_unseen_levels_join_the_missing_values():
    binning = fit([4] * 20 + [9] * 20 + [6], categorical=True)
    assert bins_of(binning, [4, 9, 6, -1, 99, np.inf, np.nan]).tolist() == [1, 2, 0, 0, 0, 0, 0]


def test_of_thousands_of_levels_the_commonest_get_the_bins():
    common = np.arange(MAX_BINS - 1) * 11
    binning = fit([*np.tile(np.arange(3000), 8), *common], categorical=True)
    assert (bins_of(binning, common) == np.arange(1, MAX_BINS)).all()
    assert np.count_nonzero(bins_of(binning, range(3000))) == MAX_BINS - 1


def test_a_sparse_matrix_is_binned_like_a_dense_one():
    X = sparse.random_array((60, 40), density=0.2, random_state=0, format="csr")
    ours, dense = (Binning.fit(stored, [], 8).apply(stored) for stored in (X, X.toarray()))
    assert (ours == dense).all()


@pytest.mark.parametrize("categorical", [False, True])
def test_a_long_column_that_cycles_keeps_every_value(categorical):
    hours = np.arange(150_000) % 24
    assert len(set(bins_of(fit(hours, categorical), range(24)))) == 24


def test_columns_that_the_matrix_lacks_are_refused():
    with pytest.raises(ValueError, match="categorical must list columns from 0 to 1"):
        Binning.fit(np.eye(2), [2])
    with pytest.raises(ValueError, match="X has 1 features, not 2"):
        Binning.fit(np.eye(2), []).apply(np.ones((2, 1)))
