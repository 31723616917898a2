from dataclasses import replace

import numpy as np
import pytest
from studies import fitted, study_of
from toy_contests import toy_table

from foldwise.models.losses import probabilities
from foldwise.training.blend import blend, fit_weights
from foldwise.training.candidates import BLEND, rank_candidates


def truth_and_noise(classes, rows=4000):
    rng = np.random.default_rng(0)
    truth, noise = 1.5 * rng.normal(size=(2, rows, classes))
    return truth, noise, (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)


@pytest.mark.parametrize("classes", [2, 4])
def test_weights_ignore_noise_and_undo_overconfidence(classes):
    truth, noise, y = truth_and_noise(classes)
    predictions = [probabilities(2 * truth), probabilities(noise)]
    weights = fit_weights(predictions, y)
    assert weights == pytest.approx([0.5, 0], abs=0.04)
    assert np.abs(blend(predictions, weights) - probabilities(truth)).mean() < 0.02


def test_a_model_that_is_always_wrong_gets_no_negative_weight():
    truth, _, y = truth_and_noise(2)
    assert 0 <= fit_weights([probabilities(truth / 9), probabilities(-truth)], y)[1] < 0.01


def test_certain_models_that_disagree_cancel_out():
    certain = np.eye(2)
    assert blend([certain, 1 - certain], np.ones(2)) == pytest.approx(0.5)


@pytest.mark.parametrize("options", [{}, {"repeats": 2}, {"holdout": 0.4}], ids=str)
def test_a_rows_label_has_no_say_in_the_blend_that_is_scored_on_it(options):
    models = ("logistic", "generative")
    study = study_of(*toy_table(), "logloss", model=models, features="plain", folds=3, **options)
    validated, row = fitted(study), study.oof_rows[0]
    flipped = np.where(np.arange(len(study.y)) == row, 1 - study.y, study.y)
    before, after = (
        next(one for one in rank_candidates(which, validated) if one.name == BLEND)
        for which in (study, replace(study, y=flipped))
    )
    own = study.oof_rows == row
    assert (before.probabilities[own] == after.probabilities[own]).all()
    assert before.weights != after.weights
    assert before.score == study.metric(study.oof_y, before.probabilities)


@pytest.mark.parametrize(("metric", "best"), [("logloss", min), ("auc", max), ("f1", max)])
def test_the_best_candidate_comes_first(metric, best):
    models = ("logistic", "generative")
    study = study_of(*toy_table(), metric, model=models, features="plain", penalty=(50.0,))
    scores = [candidate.score for candidate in rank_candidates(study, fitted(study))]
    assert scores[0] == best(scores) != scores[-1]
