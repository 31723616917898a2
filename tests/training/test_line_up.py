from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from commands import QUICK, refusal, succeeded
from studies import fold_fit, study_of
from toy_contests import toy_table, write_contest

from foldwise.errors import InputError
from foldwise.models.solvers import newton
from foldwise.models.solvers.descent import RULES, UpdateRule
from foldwise.training.catalogue import MODELS
from foldwise.training.line_up import line_up

pytestmark = pytest.mark.usefixtures("no_report")


def study_with(*models, **options):
    return study_of(*toy_table(), "rmse" if "linear" in models else "auc", model=models, **options)


@pytest.fixture
def submit(tmp_path):
    return ["submit", write_contest(tmp_path / "contest"), "--out", tmp_path]


@pytest.mark.parametrize("model", MODELS)
def test_every_setting_of_every_model_can_be_typed(model):
    usual = MODELS[model].model_class()
    values = {one.name: getattr(usual, one.name) for one in fields(usual)}
    typed = {f"{model}.{name}": str(value) for name, value in values.items()}
    (recipe,) = line_up(study_with(model, set=typed))
    assert recipe.settings | ({recipe.tuned: recipe.values[0]} if recipe.tuned else {}) == values


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("trees.depth", "2", 2),
        ("trees.depth", np.int64(2), 2),
        ("trees.row-share", "1", 1.0),
        ("mlp.layers", "8,4", (8, 4)),
        ("mlp.layers", "8", (8,)),
        ("mlp.layers", [8, 4], (8, 4)),
        ("mlp.loss", "l-softmax", "l-softmax"),
        ("forest.cuts", "best", "best"),
        ("kernel.penalty", "1e-2", 0.01),
        ("generative.calibrate", "false", False),
        ("svm.C", "0.5", 0.5),
    ],
    ids=str,
)
def test_a_setting_reaches_the_fit(key, given, value):
    model, _, name = key.replace("-", "_").partition(".")
    study = study_with(
        model, set={key: given, "trees.rounds": 2, "forest.trees": 2}, epochs=1, folds=2
    )
    (recipe,) = line_up(study)
    used = recipe.values[0] if name == recipe.tuned else fold_fit(study).settings[name]
    assert repr(used) == repr(value)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("trees.dept", "3", "Did you mean depth"),
        ("trees.depth", "deep", "must be a whole number"),
        ("trees.depth", "2.5", "must be a whole number"),
        ("trees.depth", "-1", "depth must be"),
        ("mlp.layers", "8,wide", "must be a whole number"),
        ("logistic.penalty", "high", "must be numbers"),
        ("logistic.penalty", "-1", "0 or more"),
        ("logistic.solver", "newton", "adagrad"),
        ("tree.depth", "9", "no such model"),
    ],
)
def test_a_bad_setting_is_refused_before_any_fit(key, value, message):
    with pytest.raises(InputError, match=message):
        line_up(study_with("trees", "mlp", "logistic", set={key: value}))


def test_a_model_of_another_task_is_refused():
    with pytest.raises(InputError, match=r"logistic cannot predict .* linear"):
        line_up(study_with("linear", "logistic"))


def test_set_in_contest_toml_yields_to_the_command_and_to_its_choice_of_models(submit):
    (submit[1] / "contest.toml").write_text('[set]\nlogistic.penalty = [3, 5]\n"trees.depth" = 2\n')
    message = succeeded(*submit, *QUICK).stderr
    assert "at penalty 3" in message and "--set trees.depth has no effect" in message
    assert "at penalty 7" in succeeded(*submit, *QUICK, "--set", "logistic.penalty=7").stderr


def test_one_learning_rate_for_two_models_asks_which(submit):
    message = refusal(*submit, "--model=trees", "--model=mlp", "--learning-rate", "0.1")
    assert "--set trees.learning_rate=0.1 or --set mlp.learning_rate=0.1" in message
    trees, _ = line_up(study_with("trees", "logistic", learning_rate=0.1))
    assert trees.settings == {"learning_rate": 0.1}


def test_a_new_update_rule_works_from_the_command_line(submit, tmp_path, monkeypatch):
    def sign_descent(rate, like):
        return lambda gradient, t: rate * np.sign(gradient)

    monkeypatch.setitem(RULES, "sign", UpdateRule(sign_descent, 0.02, 0.003, adaptive=True))
    succeeded(*submit, *QUICK, "--solver", "sign")
    oof = pd.read_csv(tmp_path / "oof.csv")
    assert (oof["answer"] == oof["label"]).mean() > 0.7


def test_a_solver_that_stops_short_says_so_in_the_terminal(submit, monkeypatch):
    assert "stopped short" not in succeeded(*submit, *QUICK).stderr
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    monkeypatch.setattr(newton, "_MAX_HESSIANS", 1)
    message = succeeded(*submit, *QUICK, "--penalty", "0.01").stderr
    assert "Warning: logistic: L-BFGS stopped short" in message
