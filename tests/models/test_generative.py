from functools import partial

import numpy as np
import pytest
from models.samples import amounts, loss_of, problem, rows_of
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss

from foldwise.models import GaussianGenerative, LogisticRegression, generative
from foldwise.models.generative import Generative
from foldwise.models.losses import Logistic
from foldwise.models.solvers import covariance

ClosedForm = partial(GaussianGenerative, calibrate=False)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shrinkage", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_match_linear_discriminant_analysis(classes, shrinkage, store):
    X, y = problem(classes, features=30)
    ours = ClosedForm(shrinkage=shrinkage).fit(store(X), y)
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-8)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_redundant_columns_change_nothing(store):
    X, y = problem(3)
    indicators = np.eye(4)[np.arange(len(y)) % 4]
    regular = np.hstack([X, indicators[:, 1:]])
    singular = np.column_stack([regular, indicators[:, 0], X[:, 0] - X[:, 1], 0 * y, 0 * y + 0.1])
    expected = ClosedForm().fit(regular, y).predict_proba(regular)
    model = ClosedForm().fit(store(singular), y)
    assert model.predict_proba(singular) == pytest.approx(expected, abs=1e-7)


def test_columns_in_very_different_units_all_count():
    X, y = problem()
    rescaled = X * np.geomspace(1e-2, 1e4, 6)
    expected = ClosedForm().fit(X, y).predict_proba(X)
    model = ClosedForm().fit(rescaled, y)
    assert model.predict_proba(rescaled) == pytest.approx(expected, abs=1e-3)


def test_a_column_that_is_the_label_separates_the_classes():
    X, y = problem()
    X[:, 0] = y
    assert GaussianGenerative().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_the_solver_for_wide_data_agrees_with_the_closed_form(classes, monkeypatch):
    X, y = problem(classes, features=60)

    rows, loss = rows_of(sparse.csr_array(X), y, np.linspace(0.1, 1.9, 300)), loss_of(classes)

    def along_path():
        fits = Generative(calibrate=False).train_path(rows, loss, [0.9, 0.1, 0.01])
        return np.array([loss.predict(fit.scorer.scores(X)) for fit in fits])

    closed_form = along_path()
    monkeypatch.setattr(covariance, "_MAX_FORMED", 10)
    assert 0 < np.abs(along_path() - closed_form).max() < 0.01
    assert Generative().train(rows, loss).warning is None
    monkeypatch.setattr(covariance, "_MAX_STEPS", 0)
    assert "stopped short" in Generative().train(rows, loss).warning


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_with_far_fewer_rows_than_columns_it_still_matches(store):
    X, y = problem(3, rows=90, features=150)
    ours = ClosedForm(shrinkage=0.5).fit(store(X[:40]), y[:40])
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5).fit(X[:40], y[:40])
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-7)


def test_each_yes_no_target_gets_the_model_that_it_would_alone():
    X, y = amounts(outputs=3)
    together, alone = (Generative().train(rows_of(X, t > 0), Logistic()) for t in (y, y[:, 1:2]))
    assert together.scorer.scores(X)[:, 1:2] == pytest.approx(alone.scorer.scores(X))


@pytest.mark.parametrize("plenty", [100, 20_000])
@pytest.mark.parametrize("classes", [2, 4, 40])
def test_calibration_mends_the_overconfidence_of_many_columns(classes, plenty, monkeypatch):
    monkeypatch.setattr(generative, "_PLENTY_OF_ROWS", plenty)
    rng = np.random.default_rng(0)
    y = np.arange(3000) % classes
    X = rng.normal(size=(3000, 250)) + 2 * np.eye(classes, 250)[y]
    calibrated, closed_form, logistic = (
        log_loss(y[600:], model.fit(X[:600], y[:600]).predict_proba(X[600:]))
        for model in (GaussianGenerative(), ClosedForm(), LogisticRegression(penalty=0.02))
    )
    assert calibrated < 0.8 * closed_form and calibrated < 1.4 * logistic


def test_many_well_parted_classes_are_still_predicted_with_confidence():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 50
    X = rng.normal(size=(1000, 20)) + 4 * rng.normal(size=(50, 20))[y]
    model = GaussianGenerative().fit(X[:400], y[:400])
    assert 0 < log_loss(y[400:], model.predict_proba(X[400:])) < 0.05


def test_shrinkage_beyond_one_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        GaussianGenerative(shrinkage=1.5).fit(*problem())
