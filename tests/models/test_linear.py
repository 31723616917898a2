import numpy as np
import pytest
from models.samples import amounts, finite_differences, problem, rows_of, targets_of
from scipy import sparse
from sklearn import linear_model, metrics
from sklearn.exceptions import ConvergenceWarning

from foldwise.models import LogisticRegression, Ridge
from foldwise.models.linear import LinearModel
from foldwise.models.losses import LOSSES, Hinge, Logistic, Softmax, Squared
from foldwise.models.relevance import prior_variances
from foldwise.models.solvers import newton
from foldwise.models.solvers.descent import RULES
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.newton import LinearProblem
from foldwise.models.solvers.objective import objective

WEIGHT = np.random.default_rng(5).exponential(size=300)


def reference(X, y, penalty, weight=None):
    total = len(y) if weight is None else weight.sum()
    options = {"C": 1 / (penalty * total), "solver": "newton-cg", "tol": 1e-11}
    return linear_model.LogisticRegression(**options).fit(X, y, weight)


def objective_of(model, X, y, penalty):
    return metrics.log_loss(y, model.predict_proba(X)) + penalty / 2 * (model.coef_**2).sum()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, Design])
@pytest.mark.parametrize("loss", [*LOSSES.values(), Hinge()], ids=repr)
def test_gradient_matches_finite_differences(loss, store):
    X, y = problem(3, rows=40)
    given = targets_of(y, 3), WEIGHT[:40], np.linspace(0.1, 1, 6)[:, None]
    point = np.random.default_rng(0).normal(size=(7, 3))
    expected = finite_differences(lambda p: objective(loss, X, *given, p)[0], point)
    assert objective(loss, store(X), *given, point)[1] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["alike", "weighted"])
@pytest.mark.parametrize("classes", [2, 4])
def test_coefficients_match_scikit_learn(classes, weight, store):
    X, y = problem(classes, features=90)
    ours = LogisticRegression(penalty=0.01, tolerance=1e-15).fit(store(X), y, weight)
    theirs = reference(X, y, 0.01, weight)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("penalty", [0.0, 0.2])
@pytest.mark.parametrize("columns", [0, [0], [0, 1]], ids=str)
def test_ridge_matches_scikit_learn_in_the_targets_own_units(columns, penalty):
    X, y = amounts(outputs=2)
    y = (y * [1000, 0.01] + 7)[:, columns]
    ours = Ridge(penalty=penalty).fit(X, y, WEIGHT)
    theirs = linear_model.Ridge(penalty * WEIGHT.sum()).fit(X, y, WEIGHT)
    assert ours.predict(X).shape == y.shape and ours.coef_.shape == (*y.shape[1:], 6)
    assert ours.coef_.ravel() == pytest.approx(theirs.coef_.ravel(), rel=1e-4)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, rel=1e-4)
    assert ours.score(X, y, WEIGHT) == pytest.approx(theirs.score(X, y, WEIGHT))


def test_the_absolute_loss_nears_median_regression():
    X, y = amounts()
    y = y[:, 0] + np.random.default_rng(1).exponential(size=300) ** 2
    errors = [
        metrics.mean_absolute_error(y, model.fit(X, y).predict(X))
        for model in (Ridge(loss="absolute"), linear_model.QuantileRegressor(alpha=0), Ridge())
    ]
    assert errors[0] < 1.003 * errors[1] < 0.9 * errors[2]


def test_no_penalty_copes_with_constant_and_repeated_columns():
    X, y = problem()
    padded = np.column_stack([X, X[:, 0], np.zeros(300), np.ones(300)])
    ours = LogisticRegression(penalty=0).fit(padded, y).predict_proba(padded)
    assert ours == pytest.approx(reference(X, y, 1e-12).predict_proba(X), abs=1e-3)


def test_stopping_short_of_the_tolerance_warns(monkeypatch):
    X, y = problem()
    assert LinearModel().train(rows_of(X, y), Logistic()).warning is None
    monkeypatch.setattr(newton, "_MAX_HESSIANS", 1)
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        LogisticRegression().fit(X, y)


def test_derivatives_are_weighted_and_balance_at_the_optimum():
    X, y = amounts()
    ridge = LinearProblem(rows_of(X, y, WEIGHT), Squared())
    weights = ridge.solve(np.full(6, 0.1), 1e-12)[:-1]
    gradient, hessian = ridge.derivatives()
    assert X.T @ gradient / 300 == pytest.approx(-0.1 * weights)
    assert hessian[:, 0] == pytest.approx(WEIGHT / WEIGHT.mean())


@pytest.mark.parametrize(("features", "store"), [(20, np.asarray), (1300, sparse.csr_array)])
def test_every_point_of_a_path_is_within_a_millionth_of_its_optimum(features, store):
    X, y = problem(features=features)
    X, penalties = store(X), np.geomspace(1, 1e-5, 6)
    rows = rows_of(X, y)
    fits = LinearModel().train_path(rows, Logistic(), penalties)
    for penalty, scorer in zip(penalties, (fit.scorer for fit in fits), strict=True):
        least = objective_of(reference(X, y, penalty), X, y, penalty)
        loss = Logistic().mean(scorer.scores(X), rows.targets)
        assert loss + penalty / 2 * (scorer.weights**2).sum() == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("rule", RULES)
def test_every_descent_rule_fits_ridge_on_many_correlated_columns(rule):
    X, y = amounts()
    X = np.tile(X, 30)
    assert Ridge(solver=rule).fit(X, y).score(X, y) > Ridge().fit(X, y).score(X, y) - 0.01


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
    model = LinearModel(solver="adam", epochs=3, penalty=0.001)
    _, together = model.train_path(rows_of(sparse.csr_array(X), y), Softmax(), [1.0, 0.001])
    alone = model.train(rows_of(X, y), Softmax())
    assert together.scorer.weights == pytest.approx(alone.scorer.weights)
    assert together.history["training_loss"] == pytest.approx(alone.history["training_loss"])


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
    model.fit(*parts["training"], validation=parts["validation"])
    assert [len(curve) for curve in model.history_.values()] == [4] * 4
    for name, (rows, labels) in parts.items():
        loss = metrics.log_loss(labels, model.predict_proba(rows))
        assert model.history_[f"{name}_loss"][-1] == pytest.approx(loss)
        assert model.history_[f"{name}_accuracy"][-1] == pytest.approx(model.score(rows, labels))


def test_the_evidence_rule_gives_noise_a_far_smaller_variance():
    X, y = problem(rows=600)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(600, 20))])
    block = np.repeat([0, 1], [6, 20])
    variances, _ = prior_variances(LinearProblem(rows_of(X, y), Logistic()), block, block)
    assert variances[0] > 20 * variances[-1] > 0
