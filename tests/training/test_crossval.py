from dataclasses import replace

import numpy as np
import pytest
from studies import fitted, fold_fit, study_of, table_of
from toy_contests import toy_table

from foldwise.errors import InputError, RunError
from foldwise.training.crossval import Trainer
from foldwise.training.jobs import thread_pool
from foldwise.training.line_up import line_up
from foldwise.training.schedule import fit_line_up


def test_log_loss_chooses_along_the_path():
    study = study_of(*toy_table(), model=("logistic",), features="plain")
    (model,) = fitted(study)
    assert 0 < model.best == model.validation[:, 0].argmin() < len(model.recipe.values) - 1
    assert study.measure(study.oof_rows, model.oof) == tuple(model.validation[model.best])
    assert (np.diff(model.training[:, 0]) < 0).all()


@pytest.mark.parametrize("values", [[100.0, 30.0], [1e-5, 3e-6]], ids=["too high", "too low"])
def test_a_path_whose_best_value_is_at_an_end_extends_itself(values):
    study = study_of(*toy_table(), model=("logistic",), features="plain", folds=2)
    (usual,), (recipe,) = fitted(study), line_up(study)
    with thread_pool(1) as pool:
        trainer, short = Trainer(study, pool), replace(recipe, values=values)
        model = trainer.finish(short, trainer.start(short))
    assert list(model.recipe.values) == sorted(model.recipe.values, reverse=True)
    assert 0 < model.best < len(model.recipe.values) - 1
    assert model.validation[model.best, 0] < 1.05 * usual.validation[usual.best, 0]
    assert study.measure(study.oof_rows, model.oof) == tuple(model.validation[model.best])


@pytest.mark.parametrize(
    ("model", "option"), [("logistic", "penalty"), ("svm", "cost"), ("generative", "shrinkage")]
)
def test_the_users_own_path_is_followed(model, option):
    study = study_of(*toy_table(), model=(model,), folds=2, **{option: (0.01, 0.5)})
    (validated,) = fitted(study)
    assert sorted(validated.recipe.values) == [0.01, 0.5]
    assert validated.validation[0, 0] != validated.validation[1, 0]


@pytest.mark.parametrize(
    ("model", "option"),
    [
        *((model, {"learning_rate": 0.123}) for model in ("logistic", "svm", "mlp", "trees")),
        *((model, {"batch_size": 50}) for model in ("logistic", "svm", "mlp")),
        *((model, {"epochs": 1}) for model in ("logistic", "svm", "mlp")),
        *((model, {"solver": "momentum"}) for model in ("logistic", "svm", "mlp")),
        ("mlp", {"layers": (7,)}),
        ("logistic", {"normalize": False}),
        ("generative", {"normalize": False}),
    ],
    ids=str,
)
def test_options_reach_their_models(model, option):
    usual = {"model": (model,), "features": "plain", "solver": "adam", "epochs": 2}
    before, after = (fold_fit(study_of(*toy_table(), **one)) for one in (usual, usual | option))
    assert (before.predictions[0] != after.predictions[0]).any()


@pytest.mark.parametrize(
    ("model", "holdout", "members"),
    [("logistic", None, 1), ("mlp", None, 3), ("mlp", 0.25, 1)],
)
def test_new_rows_are_predicted_by_a_refit_or_by_the_folds(model, holdout, members):
    study = study_of(*toy_table(), model=(model,), folds=3, holdout=holdout, epochs=2)
    with thread_pool(1) as pool:
        (validated,), _ = fit_line_up(Trainer(study, pool), line_up(study), None, print)
    assert (len(validated.members), validated.refitted) == (members, members == 1)


def test_rich_features_let_a_linear_model_learn_a_bend_and_a_cross():
    rng = np.random.default_rng(0)
    x, (a, b) = rng.normal(size=1500), rng.integers(4, size=(2, 1500))
    y = 3 * (np.abs(x) - 0.8) + 4 * ((a + b) % 2 - 0.5) + rng.logistic(size=1500) > 0
    table = table_of({"x": x}, {"a": a, "b": b})
    plain, rich = (
        fitted(study_of(table, y, model=("logistic",), features=features, folds=3))[0]
        for features in ("plain", "rich")
    )
    assert plain.validation[plain.best, 1] < 0.6
    assert rich.validation[rich.best, 1] > 0.82


def test_a_class_that_a_fold_never_met_keeps_a_small_probability_in_its_own_column():
    table, y = toy_table()
    y *= 2
    y[0] = 1
    study = study_of(table, y, model=("logistic",), features="plain")
    (model,) = fitted(study)
    assert 0 < model.oof[study.oof_rows == 0, 1].item() < 0.01
    assert np.mean(model.oof.argmax(axis=1) == study.oof_y) > 0.7


def test_bad_settings_name_their_option():
    with pytest.raises(InputError, match="generative: shrinkage"):
        fitted(study_of(*toy_table(), model=("generative",), shrinkage=(2.0,)))
    with pytest.raises(RunError, match=r"--set mlp\.learning_rate"):
        fitted(study_of(*toy_table(), model=("mlp",), solver="momentum", learning_rate=1e12))
