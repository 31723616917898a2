import numpy as np
import pytest
from models.samples import problem
from scipy import optimize
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from foldwise.models import LinearSVM, LogisticRegression


@pytest.mark.parametrize("C", [0.01, 1.0])
def test_the_objective_nears_that_of_scikit_learn(C):
    X, y = problem()

    def objective(weights, intercept):
        margins = (2 * y - 1) * (X @ weights + intercept)
        return C * np.maximum(1 - margins, 0).sum() + weights @ weights / 2

    theirs = SVC(kernel="linear", C=C, tol=1e-8).fit(X, y)
    least = objective(theirs.coef_[0], theirs.intercept_[0])
    model = LinearSVM(C=C, epochs=60).fit(X, y)
    # Calibration rescales and shifts the margins, so only the direction is the machine's own.
    ours = optimize.minimize(
        lambda line: objective(line[0] * model.coef_[0], line[1]), [1, 0], method="Nelder-Mead"
    )
    assert ours.fun == pytest.approx(least, rel=0.003)
    their_hinge = (least - (theirs.coef_**2).sum() / 2) / (C * len(y))
    assert model.history_["training_loss"][-1] == pytest.approx(their_hinge, rel=0.03)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_about_as_good_as_the_true_model_gives(classes):
    X, y = problem(classes, rows=3000)
    svm, logistic = (
        log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:]))
        for model in (LinearSVM(), LogisticRegression())
    )
    assert svm < logistic * 1.08


def test_memorised_noise_does_not_make_it_confident():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 300)), rng.integers(2, size=1200)
    model = LinearSVM().fit(X[:200], y[:200])
    assert log_loss(y[200:], model.predict_proba(X[200:])) < 0.8


def test_many_classes_on_few_rows_do_not_overfit_the_calibration():
    rng = np.random.default_rng(0)
    y = np.arange(2400) % 20
    X = rng.normal(size=(2400, 20)) + 1.5 * np.eye(20)[y]
    svm, logistic = (
        log_loss(y[400:], model.fit(X[:400], y[:400]).predict_proba(X[400:]))
        for model in (LinearSVM(C=0.1), LogisticRegression(penalty=0.02))
    )
    assert svm < logistic * 1.15


def test_weights_count_as_rows_in_the_cost():
    X, y = problem()
    weighted = LinearSVM(C=0.001).fit(X, y, np.full(300, 50))
    assert weighted.coef_ == pytest.approx(LinearSVM(C=0.05).fit(X, y).coef_)
