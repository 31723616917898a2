from dataclasses import replace

import numpy as np
import pytest
from models.samples import loss_of
from studies import study_of, table_of

from foldwise.tasks.decisions import AsTheyAre, Likeliest, decide
from foldwise.training.deciding import fit_decisions


def calibrated(offsets, seed=0, rows=3000):
    """A model's predictions, and labels that were drawn from them."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(rows, len(offsets))) * 0.8 + offsets
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    scores = scores[:, 1:] - scores[:, :1] if len(offsets) == 2 else scores
    return loss_of(len(offsets)).predict(scores), y


def decided(metric, predictions, y, **options):
    study = study_of(table_of({"x": np.zeros(len(y))}), y, metric, **options)
    return study, *fit_decisions(study, predictions[study.oof_rows])


def test_factors_are_a_threshold_for_two_classes_and_weights_for_more():
    threshold, weights = Likeliest(np.array([0.2, 0.8])), Likeliest(np.array([1, 1, 7]))
    assert threshold.apply(np.array([[0.75, 0.25], [0.85, 0.15]])).tolist() == [1, 0]
    assert weights.apply(np.array([[0.6, 0.3, 0.1]])).tolist() == [2]


@pytest.mark.parametrize("seed", range(6))
def test_a_gain_that_is_only_luck_moves_nothing(seed):
    predicted, y = calibrated([0, 0], seed)
    study, (decision,), labels = decided("accuracy", predicted, y, seed=seed)
    assert decision.factors[0] == decision.factors[1]
    assert (labels == (predicted[study.oof_rows, 0] > 0.5)).all()


@pytest.mark.parametrize(
    ("metric", "offsets"),
    [("f1", [3, 0]), ("balanced-accuracy", [3, 0]), ("balanced-accuracy", [3, 1, 0])],
)
def test_a_real_gain_is_taken_and_holds_on_new_rows(metric, offsets):
    study, decisions, _ = decided(metric, *calibrated(offsets))
    new, y = calibrated(offsets, seed=1)
    new = study.task.estimates(new)
    assert study.metric(y, decide(decisions, new)) > study.metric(y, new.argmax(axis=1)) + 0.05


def test_a_part_has_no_say_in_its_own_threshold():
    predicted, y = calibrated([3, 0])
    study, _, before = decided("f1", predicted, y)
    own, changed = study.oof_part == 0, y.copy()
    changed[study.oof_rows[own]] = 1
    _, after = fit_decisions(replace(study, y=changed), predicted[study.oof_rows])
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_repeats_do_not_count_a_row_again_in_the_thresholds_test():
    predicted, y = calibrated([0, 0], rows=200)
    predicted = predicted**1.5  # a little too low, which 200 rows cannot prove

    def is_moved(rows, **options):
        (decision,) = decided("accuracy", predicted[rows], y[rows], **options)[1]
        return decision.factors[0] != decision.factors[1]

    assert not is_moved(np.arange(200))
    assert not is_moved(np.arange(200), repeats=20)
    assert is_moved(np.tile(np.arange(200), 20))


def test_metrics_of_probabilities_have_no_threshold():
    assert decided("auc", *calibrated([3, 0]))[1] == [AsTheyAre()]


def test_balanced_log_loss_gets_the_probabilities_of_even_classes():
    predicted, y = calibrated([3, 0])
    study, _, answers = decided("balanced-logloss", predicted, y)
    as_they_are = study.metric(y, study.task.estimates(predicted))
    assert study.metric(study.oof_y, answers) < 0.7 * as_they_are


def test_cuts_beat_rounding_for_kappa():
    signal, noise = np.random.default_rng(0).normal(0, 0.6, size=(2, 3000))
    y = np.rint(3 + signal + 1.5 * noise).clip(0, 6).astype(int)
    study, _, grades = decided("kappa", 3 + signal[:, None], y)
    assert study.metric(study.oof_y, grades) > study.metric(y, np.rint(3 + signal)) + 0.04


def test_percentage_errors_get_less_than_the_median():
    y = np.random.default_rng(0).lognormal(size=3000)
    (decision,) = decided("mape", np.zeros((3000, 1)), y)[1]
    assert decision.factor == pytest.approx(np.exp(-1), rel=0.15)  # the best, for a lognormal


def test_each_of_several_targets_gets_its_own_threshold():
    (rare, rare_y), (common, common_y) = calibrated([3, 0]), calibrated([0, 3], seed=1)
    y = np.column_stack([rare_y, common_y])
    low, high = decided("balanced-accuracy", np.hstack([rare, common]), y)[1]
    assert low.factors[0] < 0.2 and high.factors[0] > 0.8
