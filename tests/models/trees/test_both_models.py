"""What boosting and the forest both promise."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from models.trees.problems import TASKS, rows_of, task
from scipy import sparse

from foldwise import models
from foldwise.models.losses import Logistic, Squared
from foldwise.models.trees.boosting import Boosting
from foldwise.models.trees.defaults import suited_forest_settings, suited_settings
from foldwise.models.trees.forest import Forest

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MODELS = {
    "boosting": Boosting(rounds=150, learning_rate=0.1),
    "extra trees": Forest(trees=40, min_split=10),
    "random forest": Forest(trees=40, min_split=10, cuts="best"),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


@pytest.mark.parametrize("name", TASKS)
def test_most_of_what_can_be_learned_is(model, name):
    (rows, loss, _), (new, _, truth) = task(name, 1500), task(name, seed=1)
    scorer = model.train(rows, loss).scorer
    constant = np.tile(loss.best_constant(rows.targets), (len(new), 1))
    ours, worst, best = (loss.mean(s, new.targets) for s in (scorer.scores(new.X), constant, truth))
    assert worst - ours > 0.65 * (worst - best)
    assert scorer.gains[:2].min() > scorer.gains[2:].max()


@pytest.mark.parametrize("loss", [Logistic(), Squared()])
def test_a_row_counts_by_its_weight(model, loss):
    X, y = (np.arange(2000) // 1000)[:, None] * 1.0, np.arange(2000) % 2
    weight = np.where(y == X[:, 0], 1.6, 0.4)
    scores = model.train(rows_of(X, y, weight), loss).scorer.scores(np.array([[0.0], [1.0]]))
    assert loss.predict(scores)[:, 0] == pytest.approx([0.2, 0.8], abs=0.05)


def test_rows_of_no_weight_change_nothing(model):
    rows, loss, _ = task("mean", 300)
    rows = replace(rows, weight=np.arange(300) % 3 * 1.0)
    with_them, without = (model.train(r, loss) for r in (rows, rows.take(rows.weight > 0)))
    assert (with_them.scorer.scores(rows.X) == without.scorer.scores(rows.X)).all()


@pytest.mark.parametrize("together", ["groups", "moments"])
def test_copies_within_a_group_or_a_moment_give_no_false_confidence(model, together):
    rng, unit = np.random.default_rng(0), np.arange(4000) // 8
    X, y = rng.normal(size=(500, 4))[unit], rng.integers(2, size=500)[unit]

    def confidence(rows):
        return model.train(rows, Logistic()).scorer.scores(rng.normal(size=(500, 4))).std()

    assert confidence(rows_of(X, y, **{together: unit})) < 0.35 < 0.7 < confidence(rows_of(X, y))


def test_it_learns_from_being_missing(model):
    X = np.random.default_rng(0).normal(size=(400, 3))
    X[::2, 1] = np.nan
    scores = model.train(rows_of(X, np.isnan(X[:, 1])), Logistic()).scorer.scores(X + 0.01)
    assert ((scores[:, 0] > 0) == np.isnan(X[:, 1])).mean() > 0.98


def test_levels_need_no_order(model):
    level = np.arange(1200.0)[:, None] % 40
    shallow = replace(model, categorical=(0,), depth=1)
    scores = shallow.train(rows_of(level, level % 2), Logistic()).scorer.scores(level)
    assert ((scores > 0) == level % 2).all()


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("deck", [None, "groups", "moments"])
@pytest.mark.parametrize("name", ["classes", "median"])
def test_a_few_rows_of_one_group_or_moment_give_finite_scores(model, name, deck, count):
    rows, loss, _ = task(name, count)
    rows = rows_of(rows.X, rows.targets, **({deck: np.zeros(count, np.intp)} if deck else {}))
    assert np.isfinite(model.train(rows, loss).scorer.scores(rows.X)).all()


def test_a_constant_target_is_predicted(model):
    X = np.random.default_rng(0).normal(size=(50, 2))
    assert (model.train(rows_of(X, np.zeros(50)), Squared()).scorer.scores(X) == 0).all()


def test_only_the_seed_changes_the_scores_not_threads_storage_or_pickling(model):
    rows, loss, _ = task("many classes", 200)
    expected = model.train(rows, loss).scorer.scores(rows.X)
    with ThreadPoolExecutor(2) as pool:
        stored = [rows, replace(rows, X=sparse.csr_array(rows.X))]
        for fit in pool.map(lambda one: model.train(one, loss), stored):
            assert (pickle.loads(pickle.dumps(fit.scorer)).scores(rows.X) == expected).all()
    assert (replace(model, seed=1).train(rows, loss).scorer.scores(rows.X) != expected).any()


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (Boosting, "rounds", 0),
        (Boosting, "depth", 17),
        (Boosting, "depth", 2.5),
        (Boosting, "patience", -1),
        (Boosting, "learning_rate", 0),
        (Boosting, "l2", -1),
        (Boosting, "max_bins", 257),
        (Boosting, "row_share", 0),
        (Forest, "trees", 0),
        (Forest, "cuts", "good"),
        (Forest, "column_share", 1.5),
        (Forest, "depth", 0),
    ],
)
def test_a_setting_out_of_its_range_is_named(kind, setting, value):
    with pytest.raises(ValueError, match=f"{setting} must be"):
        kind(**{setting: value}).check_settings()


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize(("rows", "columns"), [(2, 1), (800, 5000), (50_000, 40), (10**7, 10)])
def test_suited_settings_are_in_range_for_any_shape(name, rows, columns):
    loss, outputs = TASKS[name]
    for kind, suited in ((Boosting, suited_settings), (Forest, suited_forest_settings)):
        assert kind(**suited(rows, columns, outputs, loss)).check_settings() is None


@pytest.mark.parametrize(
    "name", ["BoostedTrees", "BoostedTreesRegressor", "RandomForest", "RandomForestRegressor"]
)
def test_estimators_take_pandas_own_missing_value(name):
    y = np.arange(200) % 2
    X = pd.DataFrame({"a": pd.array(range(200), "Int64"), "b": 1.5}).mask(y[:, None] == [1, 2])
    assert X["a"][1] is pd.NA
    assert getattr(models, name)().fit(X, y).score(X, y) > 0.95
