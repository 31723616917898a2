import numpy as np
import pytest
from models.samples import finite_differences, problem
from scipy import sparse
from sklearn import linear_model, metrics

from foldwise.models.linear import objective
from foldwise.models.logistic import LogisticProblem, LogisticRegression
from foldwise.models.losses import cross_entropy, hinge, targets_of
from foldwise.models.relevance import prior_variances
from foldwise.models.solvers.descent import RULES
from foldwise.models.solvers.design import Design


def reference(X, y, penalty):
    options = {"C": 1 / (penalty * len(y)), "solver": "newton-cg", "tol": 1e-11}
    return linear_model.LogisticRegression(**options).fit(X, y)


def objective_of(model, X, y, penalty):
    return metrics.log_loss(y, model.predict_proba(X)) + penalty / 2 * (model.coef_**2).sum()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, Design])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("loss", [cross_entropy, hinge])
def test_gradient_matches_finite_differences(loss, classes, store):
    X, y = problem(classes, rows=40)
    targets, penalty = targets_of(y, classes), np.linspace(0.1, 1, 6)[:, None]
    point = np.random.default_rng(0).normal(size=(7, targets.shape[1]))
    expected = finite_differences(lambda p: objective(loss, X, targets, penalty, p)[0], point)
    assert objective(loss, store(X), targets, penalty, point)[1] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 4])
def test_coefficients_match_scikit_learn(classes, store):
    X, y = problem(classes, features=90)
    ours = LogisticRegression(penalty=0.01, tolerance=1e-15).fit(store(X), y)
    theirs = reference(X, y, 0.01)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize(("features", "store"), [(20, np.asarray), (1300, sparse.csr_array)])
def test_every_point_of_a_path_is_within_a_millionth_of_its_optimum(features, store):
    X, y = problem(features=features)
    X, penalties = store(X), np.geomspace(1, 1e-5, 6)
    for penalty, ours in zip(penalties, LogisticRegression().path(X, y, penalties), strict=True):
        least = objective_of(reference(X, y, penalty), X, y, penalty)
        assert ours.penalty == penalty
        assert objective_of(ours, X, y, penalty) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rule", RULES)
def test_every_descent_rule_nears_the_same_optimum(rule, classes):
    X, y = problem(classes)
    X += 1
    ours = LogisticRegression(penalty=0.03, solver=rule, epochs=60).fit(X, y)
    least = objective_of(reference(X, y, 0.03), X, y, 0.03)
    assert objective_of(ours, X, y, 0.03) == pytest.approx(least, abs=1e-3)


def test_penalties_descend_side_by_side_as_they_would_alone():
    X, y = problem(3)
    model = LogisticRegression(solver="adam", epochs=3, penalty=0.001)
    _, together = model.path(sparse.csr_array(X), y, [1.0, 0.001])
    assert together.coef_ == pytest.approx(model.fit(X, y).coef_)


@pytest.mark.parametrize("solver", ["lbfgs", "sgd", "momentum"])
def test_a_crushing_penalty_spares_the_intercept(solver):
    X, _ = problem()
    y = np.arange(len(X)) % 5 == 0
    model = LogisticRegression(penalty=1e4, solver=solver).fit(X, y)
    assert model.predict_proba(X)[:, 1] == pytest.approx(0.2, abs=0.01)


def test_history_measures_both_sets_of_rows_by_epoch():
    X, y = problem()
    parts = {"training": (X[:200], y[:200]), "validation": (X[200:], y[200:])}
    model = LogisticRegression(solver="adagrad", epochs=4)
    model.fit(*parts["training"], parts["validation"])
    assert [len(curve) for curve in model.history_.values()] == [4] * 4
    for name, (rows, labels) in parts.items():
        loss = metrics.log_loss(labels, model.predict_proba(rows))
        assert model.history_[f"{name}_loss"][-1] == pytest.approx(loss)
        assert model.history_[f"{name}_accuracy"][-1] == pytest.approx(model.score(rows, labels))


def test_the_evidence_rule_gives_noise_a_far_smaller_variance():
    X, y = problem(rows=600)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(600, 20))])
    block = np.repeat([0, 1], [6, 20])
    variances = prior_variances(LogisticProblem(X, targets_of(y, 2)), block, block)
    assert variances[0] > 20 * variances[-1] > 0


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_without_columns_it_learns_the_share_of_each_class(solver):
    X, y = np.empty((400, 0)), np.arange(400) % 4 == 0
    model = LogisticRegression(solver=solver).fit(X, y)
    assert model.predict_proba(X)[0] == pytest.approx([0.75, 0.25], abs=0.02)
