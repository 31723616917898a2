import numpy as np
import pytest
from models.samples import amounts, exclusive_or, no_time_left, problem, rows_of
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge as Reference

from foldwise.models.kernel_ridge import KernelMachine
from foldwise.models.losses import Logistic, Softmax, Squared

pytestmark = pytest.mark.filterwarnings("error")


def wave(rows, seed=0):
    """Two columns matter, and six are noise."""
    X = np.random.default_rng(seed).normal(size=(rows, 8))
    return X, (np.sin(2 * X[:, 0]) + np.abs(X[:, 1]))[:, None]


def error(model, rows=400):
    new, truth = wave(500, seed=1)
    scorer = model.train(rows_of(*wave(rows)), Squared()).scorer
    return (scorer.scores(new) - truth).std(), scorer


@pytest.mark.parametrize("weighted", [False, True])
def test_one_cell_is_scikit_learns_kernel_ridge(weighted):
    (X, y), (new, _) = amounts(2, rows=150), amounts(seed=1)
    weight = np.resize([0.5, 1.5], 150) if weighted else None
    scorer = KernelMachine(penalty=0.3).train(rows_of(X, y, weight), Squared()).scorer
    points, queries = X * scorer.column_weights, new * scorer.column_weights
    mean = np.average(y, axis=0, weights=weight)
    peer = Reference(alpha=0.3, kernel="precomputed")
    peer.fit(np.exp(-cdist(points, points)), y - mean, weight)
    expected = peer.predict(np.exp(-cdist(queries, points))) + mean
    assert scorer.scores(new) == pytest.approx(expected, abs=1e-3)


def test_column_weights_find_the_columns_that_matter():
    learned, scorer = error(KernelMachine(reweightings=2))
    assert scorer.column_weights[:2].min() > 3 * scorer.column_weights[2:].max()
    assert learned < 0.5 * error(KernelMachine(reweightings=0))[0]


def test_cells_bound_the_memory_and_cost_little_accuracy():
    whole, _ = error(KernelMachine(tuning_rows=300, cell_rows=1000), 900)
    parted, scorer = error(KernelMachine(tuning_rows=300, cell_rows=200), 900)
    assert len(scorer.members) > 4 and max(map(len, scorer.members)) <= 200
    assert parted < 1.5 * whole


def test_it_learns_exclusive_or():
    new, y = exclusive_or(500, seed=1)
    scorer = KernelMachine().train(rows_of(*exclusive_or(400)), Logistic()).scorer
    assert ((scorer.scores(new)[:, 0] > 0) == y).mean() > 0.93


def test_copies_within_a_group_do_not_make_it_confident_of_noise():
    rng = np.random.default_rng(0)
    X, y, group = rng.normal(size=(700, 5)), rng.integers(2, size=700), np.arange(600) // 4
    fresh = rows_of(X[200:], y[200:])
    fits = (
        KernelMachine().train(rows_of(X[group], y[group], **deck), Logistic())
        for deck in ({}, {"groups": group})
    )
    leaky, grouped = (Logistic().mean(fit.scorer.scores(fresh.X), fresh.targets) for fit in fits)
    assert grouped < 0.75 < leaky


def test_equal_rows_without_a_penalty_get_their_mean():
    X, y = np.ones((200, 3), np.float32), np.arange(200.0)[:, None] % 2
    scorer = KernelMachine(penalty=0).train(rows_of(X, y), Squared()).scorer
    assert scorer.scores(X) == pytest.approx(0.5, abs=0.02)


def test_out_of_time_it_still_beats_a_guess():
    rows = rows_of(*problem(3, rows=600))
    with no_time_left():
        scorer = KernelMachine().train(rows, Softmax()).scorer
    assert Softmax().mean(scorer.scores(rows.X), rows.targets) < 0.9
