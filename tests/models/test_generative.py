import numpy as np
import pytest
from models.samples import problem
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from foldwise.models import generative
from foldwise.models.generative import GaussianGenerative


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shrinkage", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_match_linear_discriminant_analysis(classes, shrinkage, store):
    X, y = problem(classes, features=30)
    ours = GaussianGenerative(shrinkage=shrinkage).fit(store(X), y)
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-8)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_redundant_columns_change_nothing(store):
    X, y = problem(3)
    indicators = np.eye(4)[np.arange(len(y)) % 4]
    regular = np.hstack([X, indicators[:, 1:]])
    singular = np.column_stack([regular, indicators[:, 0], X[:, 0] - X[:, 1], 0 * y, 0 * y + 0.1])
    expected = GaussianGenerative().fit(regular, y).predict_proba(regular)
    model = GaussianGenerative().fit(store(singular), y)
    assert model.predict_proba(singular) == pytest.approx(expected, abs=1e-7)


def test_columns_in_very_different_units_all_count():
    X, y = problem()
    rescaled = X * np.geomspace(1e-2, 1e4, 6)
    expected = GaussianGenerative().fit(X, y).predict_proba(X)
    model = GaussianGenerative().fit(rescaled, y)
    assert model.predict_proba(rescaled) == pytest.approx(expected, abs=1e-3)


def test_a_column_that_is_the_label_separates_the_classes():
    X, y = problem()
    X[:, 0] = y
    assert GaussianGenerative().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_the_solver_for_wide_data_agrees_with_the_closed_form(classes, monkeypatch):
    X, y = problem(classes, features=60)

    def along_path():
        models = GaussianGenerative().path(sparse.csr_array(X), y, [0.9, 0.1, 0.01])
        return np.array([model.predict_proba(X) for model in models])

    closed_form = along_path()
    monkeypatch.setattr(generative, "_MAX_FORMED", 10)
    assert 0 < np.abs(along_path() - closed_form).max() < 0.01


def test_shrinkage_beyond_one_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        GaussianGenerative(shrinkage=1.5).fit(*problem())
