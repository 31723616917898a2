from dataclasses import replace

import numpy as np
import pytest
from models.samples import loss_of
from studies import fitted, oofs_of, study_of, table_of
from toy_contests import toy_table

from foldwise.training.blend import Blend, fit_blend
from foldwise.training.candidates import BLEND, rank_candidates

ROWS = np.arange(4000)
LINEAR = {"model": ("logistic", "generative"), "features": "plain"}


def truth_and_noise(classes, metric="logloss"):
    """A study, its true scores and unrelated ones, both in the order of its out-of-fold rows."""
    rng = np.random.default_rng(0)
    scores = 1.5 * rng.normal(size=(2, len(ROWS), classes))
    y = (scores[0] + rng.gumbel(size=scores[0].shape)).argmax(axis=1)
    study = study_of(table_of({"x": ROWS}), y, metric)
    return study, *(np.diff(scores) if classes == 2 else scores)[:, study.oof_rows]


@pytest.mark.parametrize("classes", [2, 4])
def test_weights_ignore_noise_and_undo_overconfidence(classes):
    study, truth, noise = truth_and_noise(classes)
    predictions = [study.loss.predict(2 * truth), study.loss.predict(noise)]
    blend = fit_blend(study, study.oof_rows, predictions)
    assert blend.weights == pytest.approx([0.5, 0], abs=0.04)
    assert np.abs(blend.combine(predictions) - study.loss.predict(truth)).mean() < 0.02


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_amounts_far_from_zero_are_blended_by_their_precision(metric):
    truth, first, second = np.random.default_rng(0).normal(size=(3, len(ROWS), 1))
    study = study_of(table_of({"x": ROWS}), 1e6 + 100 * truth[:, 0], metric)
    predictions = [1e6 + 100 * truth + 10 * first, 1e6 + 100 * truth + 20 * second]
    assert fit_blend(study, ROWS, predictions).weights == pytest.approx([0.8, 0.2], abs=0.04)


def test_a_model_that_is_always_wrong_gets_no_negative_weight():
    study, truth, _ = truth_and_noise(2)
    predictions = [study.loss.predict(truth / 9), study.loss.predict(-truth)]
    assert 0 <= fit_blend(study, study.oof_rows, predictions).weights[1] < 0.01


def test_certain_models_that_disagree_cancel_out():
    certain, blend = np.array([[0.0], [1.0]]), Blend("logistic", np.ones(2), np.zeros(1))
    assert blend.combine([certain, 1 - certain]) == pytest.approx(0.5)


@pytest.mark.parametrize("options", [{}, {"repeats": 2}, {"holdout": 0.4}], ids=str)
def test_a_rows_label_has_no_say_in_the_blend_that_is_scored_on_it(options):
    study = study_of(*toy_table(), "logloss", folds=3, **LINEAR, **options)
    oofs, row = oofs_of(fitted(study)), study.oof_rows[0]
    flipped = np.where(np.arange(len(study.y)) == row, 1 - study.y, study.y)
    before, after = (
        next(one for one in rank_candidates(which, oofs) if one.name == BLEND)
        for which in (study, replace(study, y=flipped))
    )
    own = study.oof_rows == row
    assert (before.predictions[own] == after.predictions[own]).all()
    assert before.weights != after.weights
    assert before.score == study.metric(study.oof_y, study.task.estimates(before.predictions))


@pytest.mark.parametrize(("metric", "sign"), [("logloss", 1), ("auc", -1), ("f1", -1)])
def test_after_the_entry_the_best_candidate_comes_first(metric, sign):
    study = study_of(*toy_table(), metric, penalty=(50.0,), **LINEAR)
    _, better, worse = rank_candidates(study, oofs_of(fitted(study)))
    assert sign * better.score < sign * worse.score


def test_the_entry_is_the_blend_although_a_model_is_ahead_by_luck():
    study, truth, noise = truth_and_noise(2)
    oofs = {"true": study.loss.predict(truth), "noise": study.loss.predict(noise)}
    entry, runner_up, _ = rank_candidates(study, oofs)
    assert (entry.name, runner_up.name) == (BLEND, "true")
    assert runner_up.score < entry.score


def test_a_model_that_beats_the_blend_in_a_paired_test_is_the_entry_unless_a_search_found_it():
    study, truth, noise = truth_and_noise(2, "auc")
    # Its order is perfect, but it is so timid that the loss has no use for it.
    timid = 1e-6 * (2 * study.targets[study.oof_rows] - 1.0)
    oofs = {"timid": loss_of(2).predict(timid), "fair": loss_of(2).predict(truth + noise)}
    assert rank_candidates(study, oofs)[0].name == "timid"
    assert rank_candidates(study, oofs, frozenset(["timid"]))[0].name != "timid"
