import numpy as np
import pytest
from models.samples import exclusive_or, problem
from models.trees.problems import no_time_left, rows_of, task
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from foldwise.models.losses import Absolute, Logistic, Squared
from foldwise.models.trees.boosting import BoostedTrees, BoostedTreesRegressor, Boosting
from foldwise.models.trees.defaults import suited_settings


@pytest.mark.parametrize("bags", [1, 3])
@pytest.mark.parametrize("classes", [2, 3])
def test_log_loss_is_no_worse_than_that_of_scikit_learn(classes, bags):
    X, y = problem(classes, rows=4000)
    reference = HistGradientBoostingClassifier(max_iter=30, max_depth=3, learning_rate=0.2)
    ours, theirs = (
        log_loss(y[2500:], model.fit(X[:2500], y[:2500]).predict_proba(X[2500:]))
        for model in (BoostedTrees(bags=bags), reference)
    )
    assert ours < theirs * 1.05


def test_it_learns_an_interaction():
    model = BoostedTrees(rounds=150).fit(*exclusive_or(800))
    assert model.score(*exclusive_or(500, seed=1)) > 0.93


def test_the_few_useful_columns_of_a_very_wide_table_are_found():
    X = np.random.default_rng(0).normal(size=(600, 1200))
    y = X[:, 700] + X[:, 1100] > 0
    model = BoostedTrees(rounds=150, column_share=0.05, max_bins=16, depth=2).fit(X[:400], y[:400])
    assert set(np.argsort(model.scorer_.gains)[-2:]) == {700, 1100}
    assert model.score(X[400:], y[400:]) > 0.85


def test_with_clip_an_outlier_does_not_choose_the_split():
    X = np.random.default_rng(0).random((400, 2))
    y = (X[:, 0] > 0.5) + 300.0 * (X[:, 1] == X[:, 1].max())
    stump = {"rounds": 1, "depth": 1, "patience": None, "row_share": 1, "column_share": 1}
    chosen = [
        BoostedTreesRegressor(clip=clip, **stump).fit(X, y).scorer_.gains.argmax()
        for clip in (None, 1.5)
    ]
    assert chosen == [1, 0]


def test_a_few_common_levels_are_found_among_thousands():
    rng = np.random.default_rng(0)
    level = np.where(rng.random(8000) < 0.5, rng.integers(40, size=8000), np.arange(8000)) * 1.0
    y = np.where(level < 40, level % 2, rng.integers(2, size=8000))
    X, common = level[:, None], np.arange(40.0)
    model = BoostedTrees(categorical=(0,), rounds=100).fit(X, y)
    assert (model.predict(common[:, None]) == common % 2).all()
    assert model.predict_proba(X[level >= 40]) == pytest.approx(0.5, abs=0.05)


def test_on_noise_it_stops_early_and_keeps_only_the_best_rounds():
    rng = np.random.default_rng(1)
    rows = rows_of(rng.normal(size=(600, 6)), rng.integers(2, size=600))
    fit = Boosting(rounds=1000, patience=30).train(rows, Logistic())
    rounds, losses = fit.history["rounds"], fit.history["stopping_loss"]
    assert rounds[-1] < 300
    assert len(fit.scorer.depths) == fit.kept == rounds[np.argmin(losses)]


def test_the_absolute_loss_finds_medians_in_few_rounds():
    rng, side = np.random.default_rng(0), np.arange(4000.0) % 2
    rows = rows_of(side[:, None], 2 * side + rng.exponential(size=4000))
    settings = suited_settings(4000, 1, 1, Absolute()) | {"rounds": 150, "patience": None}
    scores = Boosting(**settings).train(rows, Absolute()).scorer.scores(rows.X[:2])
    assert scores[:, 0] == pytest.approx(np.log(2) + np.array([0, 2]), abs=0.08)


def test_small_residuals_are_fitted_as_large_ones_are():
    rows, loss, _ = task("mean", 300)
    model = Boosting(rounds=20, patience=None)
    large, small = (
        model.train(rows_of(rows.X, rows.targets * size), loss).scorer.scores(rows.X) / size
        for size in (1, 2**-10)
    )
    assert small == pytest.approx(large, abs=1e-4)


def test_in_time_it_stops_on_the_latest_rows_and_then_learns_from_them_too():
    moment = np.arange(1000)
    X = np.column_stack([moment % 2, moment]).astype(float)
    rows = rows_of(X, X[:, 0] + (moment >= 930), moments=moment)
    fit = Boosting(bags=2).train(rows, Squared())
    assert min(fit.history["stopping_loss"]) > 0.25  # the earlier rows cannot know of the step
    assert fit.scorer.scores(X[-50:]).mean() - fit.scorer.scores(X[:50]).mean() > 0.5
    assert len(fit.scorer.depths) == 2 * fit.kept


@pytest.mark.parametrize("patience", [None, 50])
@pytest.mark.parametrize("moments", [None, np.arange(300)])
def test_out_of_time_it_returns_one_round(patience, moments):
    rows, loss, _ = task("two classes", 300)
    with no_time_left():
        fit = Boosting(patience=patience).train(
            rows_of(rows.X, rows.targets, moments=moments), loss
        )
    assert fit.kept == len(fit.scorer.depths) == 1
    assert loss.mean(fit.scorer.scores(rows.X), rows.targets) < np.log(2)


def test_a_leaf_holds_only_a_few_of_many_classes():
    rows, loss, _ = task("many classes")
    assert Boosting(rounds=5, leaf_outputs=3).train(rows, loss).scorer.leaf_sizes.max() == 3


def test_with_time_for_few_rounds_it_takes_longer_steps(monkeypatch):
    rows, loss, _ = task("two classes")

    def loss_after_ten_rounds():
        fit = Boosting(rounds=10).train(rows, loss)
        return loss.mean(fit.scorer.scores(rows.X), rows.targets)

    at_leisure = loss_after_ten_rounds()
    monkeypatch.setattr("foldwise.models.trees.boosting.seconds_left", lambda: 1e-9)
    assert loss_after_ten_rounds() < 0.9 * at_leisure
