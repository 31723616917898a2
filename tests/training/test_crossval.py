import io
from dataclasses import replace

import numpy as np
import pytest
from foldwise.training.recipes import line_up
from studies import fitted, study_of, table_of
from toy_contests import toy_table

from foldwise.errors import InputError, RunError
from foldwise.options import MODEL_NAMES
from foldwise.runs import saving
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import train


def first_fold(study):
    (recipe,) = line_up(study.table, study.settings)
    return train(study, recipe, study.splits[0])


def everything_fitted(trained):
    saving.save(stream := io.BytesIO(), trained.members)
    return stream.getvalue()


def with_other_rows(study, rows):
    """The same folds, with `rows` given other numbers, other levels and other labels."""
    table, y = study.table.take(np.arange(len(study.y))), study.y.copy()
    table.numbers[rows] = table.numbers[rows[::-1]] * 50 + 7
    table.codes[rows] = table.codes[rows[0]]
    y[rows] = 1 - y[rows]
    return replace(study, table=table, y=y)


@pytest.mark.parametrize("features", ["plain", "rich"])
@pytest.mark.parametrize(
    ("model", "solver"), [*((name, None) for name in MODEL_NAMES), ("logistic", "adagrad")]
)
def test_nothing_fitted_for_a_fold_depends_on_its_validation_rows(model, solver, features):
    """This covers early stopping too: the kept trees and the kept epoch are in the bytes."""
    study = study_of(*toy_table(), model=(model,), solver=solver, features=features)
    split, original = study.splits[0], first_fold(study)
    changed = first_fold(with_other_rows(study, split.validation))
    assert everything_fitted(changed) == everything_fitted(original)
    assert (changed.predictions[-1] != original.predictions[-1]).any()
    retrained = first_fold(with_other_rows(study, split.training[:5]))
    assert everything_fitted(retrained) != everything_fitted(original)


def test_shuffled_labels_score_at_chance():
    table, y = toy_table(900)
    table.codes[:, 1] = np.arange(900) // 2
    table.columns.levels[1] = list(map(str, range(450)))
    shuffled = np.random.default_rng(0).permutation(y)
    study = study_of(table, shuffled, "auc", model=MODEL_NAMES, folds=3)
    candidates = rank_candidates(study, fitted(study))
    assert len(candidates) == 6
    for candidate in candidates:
        assert candidate.score == pytest.approx(0.5, abs=0.06), candidate.name
        assert 0.685 < candidate.log_loss < 0.75, candidate.name


def test_the_path_has_twelve_penalties_and_log_loss_chooses_among_them():
    study = study_of(*toy_table(), model=("logistic",), features="plain")
    (model,) = fitted(study)
    assert len(model.recipe.values) == 12
    assert 0 < model.best == model.validation[:, 0].argmin() < 11
    assert study.measure(study.oof_y, model.oof) == tuple(model.validation[model.best])
    assert (np.diff(model.training[:, 0]) < 0).all()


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
    before, after = (first_fold(study_of(*toy_table(), **one)) for one in (usual, usual | option))
    assert (before.predictions[0] != after.predictions[0]).any()


@pytest.mark.parametrize(
    ("model", "holdout", "rows"),
    [("logistic", None, [240]), ("mlp", None, [160] * 3), ("mlp", 0.25, [240])],
)
def test_new_rows_are_predicted_by_a_refit_or_by_the_folds(model, holdout, rows):
    study = study_of(*toy_table(), model=(model,), folds=3, holdout=holdout, epochs=2)
    (validated,) = fitted(study)
    assert [member.class_counts.sum() for member in validated.members] == rows
    assert validated.refitted == (rows == [240])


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
    with pytest.raises(InputError, match="--shrinkage"):
        fitted(study_of(*toy_table(), model=("generative",), shrinkage=(2.0,)))
    with pytest.raises(RunError, match="--learning-rate"):
        fitted(study_of(*toy_table(), model=("mlp",), solver="momentum", learning_rate=1e12))
