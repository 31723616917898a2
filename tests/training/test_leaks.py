"""For every task and model, nothing that is fitted knows the rows that it is scored on."""

import io
from dataclasses import replace

import numpy as np
import pytest
from studies import fitted, fold_fit, models_for, oofs_of, study_of, with_options
from toy_contests import toy_table

from foldwise.dealing import Deck
from foldwise.runs import saving
from foldwise.training.candidates import rank_candidates
from foldwise.training.catalogue import MODELS

BRIEF = {
    "trees": {"trees.rounds": 30},
    "forest": {"forest.trees": 20},
    "mlp": {"mlp.epochs": 6, "mlp.networks": 1, "mlp.layers": (16,)},
    "svm": {"svm.epochs": 3},
}
# Each task's metric, and its targets from a row's quartile and another draw of 0 to 3.
TARGETS = {
    "yes/no": ("auc", lambda rank, other: rank // 2),
    "classes": ("map@2", lambda rank, other: rank),
    "grades": ("kappa", lambda rank, other: rank),
    "amounts": ("rmsle", lambda rank, other: np.exp(rank + other / 4)),
    "medians": ("mae", lambda rank, other: rank + other / 4),
    "several yes/no": ("auc", lambda rank, other: np.column_stack([rank // 2, other // 2])),
    "several amounts": ("rmse", lambda rank, other: np.column_stack([rank, other])),
}


def task_study(task, rows=160, shuffled=False, **options):
    table, rank = toy_table(rows, 4)
    rng = np.random.default_rng(0)
    if shuffled:  # pairs of rows share a level, which tempts a target encoding
        table.codes[:, 1] = np.arange(rows) // 2
        table.columns.levels[1] = list(map(str, range(rows // 2)))
        rank = rng.permutation(rank)
    metric, targets = TARGETS[task]
    return study_of(table, targets(rank, rng.integers(4, size=rows)), metric, folds=2, **options)


def with_models(study, *models, **options):
    brief = {key: value for model in models for key, value in BRIEF.get(model, {}).items()}
    return with_options(study, model=models, set=brief, **options)


def everything_fitted(trained):
    saving.save(stream := io.BytesIO(), trained.members)
    return stream.getvalue()


def with_other_rows(study, rows):
    """The same folds, with `rows` given other numbers, levels, targets and weights."""
    table, y = study.table.take(np.arange(len(study.y))), study.y.copy()
    table.numbers[rows] = table.numbers[rows[::-1]] * 50 + 7
    table.codes[rows] = table.codes[rows[0]]
    y[rows] = y.max() - y[rows]
    weight = study.weight
    if weight is not None:
        weight = np.where(np.isin(np.arange(len(y)), rows), 9 * weight, weight)
    deck = replace(study.deck, strata=study.task.strata(y))
    return replace(study, table=table, y=y, weight=weight, deck=deck)


def assert_blind_to_validation_rows(study):
    """This covers early stopping too: the kept trees and the kept epoch are in the bytes."""
    split, original = study.splits[0], fold_fit(study)
    changed = fold_fit(with_other_rows(study, split.validation))
    assert everything_fitted(changed) == everything_fitted(original)
    assert (changed.predictions[-1] != original.predictions[-1]).any()
    retrained = fold_fit(with_other_rows(study, split.training[:5]))
    assert everything_fitted(retrained) != everything_fitted(original)


@pytest.mark.parametrize(
    ("task", "model"), [(task, model) for task in TARGETS for model in models_for(task_study(task))]
)
def test_nothing_fitted_for_a_fold_depends_on_its_validation_rows(task, model):
    assert_blind_to_validation_rows(with_models(task_study(task), model))


@pytest.mark.parametrize("model", MODELS)
def test_the_same_holds_with_plain_features_weights_and_descent(model):
    weights = np.random.default_rng(0).uniform(0.5, 2, 160)
    study = task_study("amounts" if model == "linear" else "yes/no", weights=weights)
    assert_blind_to_validation_rows(with_models(study, model, features="plain", solver="adagrad"))


@pytest.mark.parametrize("task", TARGETS)
def test_shuffled_targets_score_at_chance(task):
    study = task_study(task, 600, shuffled=True)
    study = with_models(study, *models_for(study))
    constant = study.loss.predict(study.loss.best_constant(study.targets)[None])
    chance = study.mean_loss(study.oof_rows, np.tile(constant, (600, 1)))
    candidates = rank_candidates(study, oofs_of(fitted(study)))
    assert len(candidates) == len(models_for(study)) + 1
    # Chance, and three standard errors.
    most = {"auc": 0.5 + 0.07, "map@2": 0.375 + 0.05, "kappa": 0.12}.get(study.metric.name)
    for candidate in candidates:
        assert 0.985 < candidate.loss / chance < 1.3, candidate.name
        assert most is None or candidate.score < most, candidate.name
    assert candidates[0].loss < 1.02 * chance


@pytest.mark.parametrize("option", ["group", "time"])
@pytest.mark.parametrize("model", ["trees", "mlp", "kernel", "generative", "svm"])
def test_early_stopping_and_calibration_keep_groups_and_time(model, option, monkeypatch):
    key, splits = np.arange(160) // 4, []

    def watched(method):
        def call(deck, *arguments):
            splits.append((deck, part := method(deck, *arguments)))
            return part

        return call

    study = with_models(task_study("yes/no", key=key, **{option: "key"}), model)
    study.table.codes[:, 1] %= 5  # few levels, so that only the model itself splits rows
    monkeypatch.setattr(Deck, "hold_out", watched(Deck.hold_out))
    monkeypatch.setattr(Deck, "deal", watched(Deck.deal))
    fold_fit(study, 1)
    training = len(study.splits[1].training)
    of_rows = [(deck, part) for deck, part in splits if len(deck) == training]
    assert len(of_rows) > (model in ("trees", "kernel"))  # their features deal the rows once too
    for deck, part in of_rows:
        own = deck.groups if option == "group" else deck.moments
        assert len(set(zip(own, part, strict=True))) == len(set(own))
        if option == "time" and part.dtype == bool:
            assert own[part].min() > own[~part].max()
