"""What every model here promises a run: weights, groups, time limits and degenerate rows."""

from dataclasses import replace

import numpy as np
import pytest
from models.samples import amounts, loss_of, no_time_left, problem, rows_of

from foldwise.models.generative import Generative
from foldwise.models.linear import LinearModel
from foldwise.models.losses import Absolute, Logistic, Softmax, Squared
from foldwise.models.mlp import Perceptron
from foldwise.models.solvers.descent import RULES, UpdateRule
from foldwise.models.svm import SupportVectorMachine

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ANY_LOSS = {
    "lbfgs": LinearModel(),
    "descent": LinearModel(solver="adagrad", epochs=10),
    "mlp": Perceptron(layers=(32,), epochs=20, networks=1),
}
CLASSES_ONLY = {"generative": Generative(), "svm": SupportVectorMachine()}
MODELS = ANY_LOSS | CLASSES_ONLY
DESCENDING = [MODELS[name] for name in ("descent", "svm", "mlp")]
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def loss_on(rows, fit, loss):
    return loss.mean(fit.scorer.scores(rows.X), rows.targets)


@every_model
@pytest.mark.parametrize("classes", [2, 3])
def test_it_follows_the_heavy_rows(model, classes):
    X, y = problem(classes, rows=900)
    light = np.arange(900) % 3 > 0
    rows = rows_of(X, np.where(light, (y + 1) % classes, y), np.where(light, 0.01, 3.0))
    loss, truth = loss_of(classes), rows_of(X, y)
    best = loss_on(truth, LinearModel().train(truth, loss), loss)
    assert loss_on(truth, model.train(rows, loss), loss) < 1.25 * best


@every_model
def test_several_yes_no_targets_are_each_learned(model):
    X, y = amounts(outputs=3, rows=600)
    fit = model.train(rows_of(X, y > 0.3), Logistic())
    assert ((fit.scorer.scores(X) > 0) == (y > 0.3)).mean(axis=0).min() > 0.8


@pytest.mark.parametrize("model", ANY_LOSS.values(), ids=ANY_LOSS)
@pytest.mark.parametrize("loss", [Squared(), Absolute()], ids=repr)
def test_several_amounts_are_each_learned(model, loss):
    X, y = amounts(outputs=2, rows=600)
    fit = model.train(rows_of(X, y), loss, watched=rows_of(X, y))
    assert (fit.scorer.scores(X) - y).std(axis=0).max() < 0.35
    curves = [] if model.solver == "lbfgs" else ["training_loss", "validation_loss"]
    assert list(fit.history) == curves


@pytest.mark.parametrize("model", CLASSES_ONLY.values(), ids=CLASSES_ONLY)
def test_a_model_of_classes_refuses_amounts(model):
    with pytest.raises(ValueError, match="not amounts"):
        model.train(rows_of(*amounts()), Squared())


@pytest.mark.parametrize("name", ["generative", "svm", "mlp"])
def test_copies_within_a_group_do_not_make_it_confident_of_noise(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 200)), rng.integers(2, size=1200)
    group, fresh = np.repeat(np.arange(160), 5), rows_of(X[200:], y[200:])
    leaky, grouped = (
        loss_on(
            fresh, MODELS[name].train(rows_of(X[group], y[group], **deck), Logistic()), Logistic()
        )
        for deck in ({}, {"groups": group})
    )
    assert grouped < 0.8 < leaky


@every_model
def test_out_of_time_it_returns_early_with_what_it_has(model):
    rows = rows_of(*problem(3, rows=2000))
    with no_time_left():
        fit = model.train(rows, Softmax())
    assert loss_on(rows, fit, Softmax()) < 1.05 * np.log(3)  # at worst, a guess
    assert len(fit.history.get("training_loss", [])) <= 1 and fit.warning is None


@every_model
def test_without_columns_it_learns_the_share_of_each_class(model):
    X, y = np.empty((400, 0)), (np.arange(400) % 4 == 0).astype(int)
    scores = model.train(rows_of(X, y), Logistic()).scorer.scores(X)
    assert Logistic().predict(scores) == pytest.approx(0.25, abs=0.03)


@every_model
@pytest.mark.parametrize("deck", ["groups", "moments"])
def test_rows_that_cannot_be_split_still_train(model, deck):
    rows = rows_of(*problem(3), **{deck: np.zeros(300, int)})
    assert loss_on(rows, model.train(rows, Softmax()), Softmax()) < 0.9


@every_model
def test_a_class_that_only_the_latest_rows_have_does_no_harm(model):
    X, y = problem()
    y[-5:] = 2
    rows = rows_of(X, y, moments=np.arange(300))
    assert loss_on(rows, model.train(rows, Softmax()), Softmax()) < 0.8


@pytest.mark.parametrize("model", DESCENDING, ids=["descent", "svm", "mlp"])
def test_a_new_update_rule_works_at_once(model, monkeypatch):
    def sign_descent(rate, like):
        return lambda gradient, t: rate * np.sign(gradient)

    monkeypatch.setitem(RULES, "sign", UpdateRule(sign_descent, 0.02, 0.003, adaptive=True))
    rows, model = rows_of(*problem()), replace(model, solver="sign")
    model.check_settings()
    best = loss_on(rows, LinearModel().train(rows, Logistic()), Logistic())
    assert loss_on(rows, model.train(rows, Logistic()), Logistic()) < 1.15 * best
