"""What every classifier promises, scikit-learn's conventions included."""

import numpy as np
import pandas as pd
import pytest
from models.samples import problem
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.models.generative import GaussianGenerative
from foldwise.models.logistic import LogisticRegression
from foldwise.models.mlp import MultilayerPerceptron
from foldwise.models.svm import LinearSVM
from foldwise.models.trees.boosting import BoostedTrees

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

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
