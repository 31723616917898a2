import numpy as np
import pytest
from models.samples import exclusive_or, problem
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from foldwise.models.trees.boosting import BoostedTrees


@pytest.mark.parametrize("bags", [1, 3])
@pytest.mark.parametrize("classes", [2, 3])
def test_log_loss_is_no_worse_than_that_of_scikit_learn(classes, bags):
    X, y = problem(classes, rows=2500)
    reference = HistGradientBoostingClassifier(max_iter=30, max_depth=3, learning_rate=0.2)
    ours, theirs = (
        log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:]))
        for model in (BoostedTrees(bags=bags), reference)
    )
    assert ours < theirs * 1.05


def test_it_learns_an_interaction():
    model = BoostedTrees(rounds=150).fit(*exclusive_or(800))
    assert model.score(*exclusive_or(500, seed=1)) > 0.93


def test_it_learns_from_being_missing():
    X, y = problem()
    X[y == 1, 3] = np.nan
    assert BoostedTrees(rounds=50).fit(X, y).score(X, y) == 1


def test_a_few_common_levels_are_found_among_thousands():
    rng = np.random.default_rng(0)
    level = np.where(rng.random(8000) < 0.5, rng.integers(40, size=8000), np.arange(8000)) * 1.0
    y = np.where(level < 40, level % 2, rng.integers(2, size=8000))
    X, common = level[:, None], np.arange(40.0)
    model = BoostedTrees(categorical=(0,), rounds=100).fit(X, y)
    assert (model.predict(common[:, None]) == common % 2).all()
    assert model.predict_proba(X[level >= 40]) == pytest.approx(0.5, abs=0.05)


def test_on_noise_it_stops_early_and_keeps_only_the_best_rounds():
    X, _ = problem(rows=600)
    y = np.random.default_rng(1).integers(2, size=600)
    model = BoostedTrees(rounds=1000, patience=30).fit(X, y)
    rounds, losses = model.history_["rounds"], model.history_["stopping_loss"]
    assert rounds[-1] < 300
    assert len(model.scorer_.depths) == rounds[np.argmin(losses)]


def test_the_seed_decides_the_samples():
    X, y = problem()
    first, second = (BoostedTrees(rounds=10, seed=seed).fit(X, y) for seed in (0, 1))
    assert (first.predict_proba(X) != second.predict_proba(X)).any()
