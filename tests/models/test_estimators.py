"""What every estimator promises, scikit-learn's conventions included."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from models.samples import problem
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from foldwise import models
from foldwise.models import (
    BoostedTrees,
    BoostedTreesRegressor,
    GaussianGenerative,
    LinearSVM,
    LogisticRegression,
    MultilayerPerceptron,
    Ridge,
)
from foldwise.models.copies import merge_copies

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = {"rounds": 40, "trees": 10, "epochs": 15, "layers": (16,), "networks": 1}
MODELS = {
    "logistic": LogisticRegression(penalty=0.01),
    "descent": LogisticRegression(solver="adam", epochs=8),
    "generative": GaussianGenerative(shrinkage=0.1),
    "svm": LinearSVM(epochs=4),
    "mlp": MultilayerPerceptron(layers=(32,), epochs=20),
    "trees": BoostedTrees(rounds=60),
}


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def model(request):
    return clone(request.param)


@pytest.mark.filterwarnings("ignore:.*does not inherit", "ignore:Skipping check")
@pytest.mark.parametrize("name", models.__all__)
def test_scikit_learns_own_checks(name):
    model = getattr(models, name)()
    model.set_params(**{key: QUICK[key] for key in QUICK.keys() & model.get_params().keys()})
    results = check_estimator(model, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_scikit_learn_and_pandas_are_not_needed():
    program = """
import sys
sys.modules.update(sklearn=None, pandas=None)
from foldwise.models import LogisticRegression
model = LogisticRegression()
for call in (lambda: model.predict([[1]]), lambda: model.fit([[0], [1]], ["a", None])):
    try:
        call()
    except ValueError as error:
        print(error)
print(model.fit([[0], [1]], ["a", "b"]).predict([[1]]))
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "not fitted" in said and "missing value" in said and said.endswith("['b']\n")


def test_a_clone_has_the_settings_but_not_the_fit(model):
    X, y = problem()
    copy = clone(model.fit(X, y))
    assert copy.get_params() == model.get_params()
    with pytest.raises(ValueError, match="not fitted"):
        copy.predict(X)
    assert (copy.fit(X, y).predict_proba(X) == model.predict_proba(X)).all()


def test_pipelines_and_cross_val_score(model):
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, *problem(), cv=2, scoring="roc_auc").mean() > 0.75


def test_a_grid_search_can_tune_a_setting():
    search = GridSearchCV(LogisticRegression(), {"penalty": [100, 0.01]}, scoring="neg_log_loss")
    assert search.fit(*problem()).best_params_ == {"penalty": 0.01}


def test_labels_come_back_as_they_were_given(model):
    X, y = problem(3)
    words = np.array(["pear", "apple", "fig"])[y]
    model.fit(X.tolist(), words.tolist())
    assert model.classes_.tolist() == ["apple", "fig", "pear"]
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert (model.predict(X) == words).mean() > 0.6


def test_sparse_and_dense_inputs_give_the_same_model_and_are_not_changed(model):
    X, y = problem(3)
    stored = sparse.csr_matrix(X)
    expected = model.fit(X, y).predict_proba(X)
    assert model.fit(stored, y).predict_proba(stored) == pytest.approx(expected, abs=0.01)
    assert (problem(3)[0] == X).all() and (stored.toarray() == X).all()


def test_watched_rows_change_nothing(model):
    X, y = problem()
    alone = model.fit(X, y).predict_proba(X)
    assert (model.fit(X, y, validation=(X * 3, 1 - y)).predict_proba(X) == alone).all()


def test_separable_classes_and_far_rows_do_not_overflow(model):
    X, _ = problem()
    y = X[:, 0] > 0
    assert model.fit(X, y).score(X, y) > 0.85
    assert model.predict_proba(X * 1e12).sum(axis=1) == pytest.approx(1)


def test_misuse_is_explained(model):
    X, y = problem()
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, 0 * y)
    with pytest.raises(ValueError, match="300 rows"):
        model.fit(X, y[1:])
    with pytest.raises(ValueError, match="5 features"):
        model.fit(X, y).predict(X[:, 1:])
    with pytest.raises(ValueError, match="no setting 'colour'"):
        model.set_params(colour="red")


def test_only_trees_take_missing_values():
    X, y = problem()
    X[0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        LogisticRegression().fit(X, y)
    assert np.isfinite(BoostedTrees(rounds=5).fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (LogisticRegression, "penalty", -1.0),
        (LinearSVM, "C", 0.0),
        (LinearSVM, "epochs", 0),
        (MultilayerPerceptron, "epochs", 0),
        (MultilayerPerceptron, "dropout", 1.0),
        (MultilayerPerceptron, "solver", "lbfgs"),
        (MultilayerPerceptron, "loss", "b-softmax"),
        (MultilayerPerceptron, "margin", 1.5),
        (Ridge, "loss", "softmax"),
        (BoostedTrees, "rounds", 0),
        (BoostedTrees, "depth", 0),
    ],
)
def test_an_impossible_setting_is_refused_by_name(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(*problem())


def test_reordered_columns_are_refused():
    X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 0, 1]})
    model = LogisticRegression().fit(X, [0, 0, 1, 1])
    assert model.predict(X).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[["b", "a"]])


@pytest.mark.parametrize("kind", [LogisticRegression, Ridge])
def test_a_frame_of_one_column_scores_as_the_column_does(kind):
    X, y = problem()
    model = kind().fit(X, y)
    assert model.score(X, pd.Series(y).to_frame()) == model.score(X, y) > 0.2


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, np.nan, 1],
        ["a", "b", np.nan, "b"],
        ["a", "b", None, "b"],
        pd.Series(["a", "b", None, "b"], dtype="string"),
        pd.Series(["a", "b", None, "b"], dtype="category"),
        pd.Series([0, 1, None, 1], dtype="Int64"),
        pd.Series([False, True, None, True], dtype="boolean"),
    ],
)
def test_a_missing_label_is_refused(y):
    with pytest.raises(ValueError, match="missing value"):
        LogisticRegression().fit(np.eye(4), y)


@pytest.mark.parametrize("kind", [BoostedTrees, BoostedTreesRegressor])
def test_trees_take_pandas_na_for_nan(kind):
    X, y = problem()
    X[::3, 0] = np.nan
    nullable = pd.DataFrame(X).astype("Float64")
    assert nullable.iloc[0, 0] is pd.NA
    expected = kind(rounds=20).fit(X, y).predict(X)
    for given in (nullable, nullable.to_numpy(object)):
        assert (kind(rounds=20).fit(given, y).predict(given) == expected).all()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_few_copies_merge_but_a_common_row_stays_many(store):
    X = np.array([[1, np.nan]] * 3 + [[2, 0]] * 20 + [[1, np.nan], [3, 3]])
    y, weight = np.array([0] * 23 + [1, 1]), np.array([1] * 24 + [0])
    kept, merged = merge_copies(store(X), y[:, None], weight)
    found = sorted(zip(X[kept, 0], y[kept], merged, strict=True))
    assert found == [(1, 0, 3), (1, 1, 1), *[(2, 0, 1)] * 20]
