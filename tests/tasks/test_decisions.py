import numpy as np
import pytest

from foldwise.models.losses import probabilities
from foldwise.tasks.decisions import choose_factors, decide
from foldwise.tasks.metrics import METRICS

PART = np.arange(3000) % 5


def calibrated(offsets, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(len(PART), len(offsets))) * 0.8 + offsets
    return probabilities(scores), (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def test_factors_are_a_threshold_for_two_classes_and_weights_for_more():
    assert decide(np.array([[0.75, 0.25], [0.85, 0.15]]), np.array([0.2, 0.8])).tolist() == [1, 0]
    assert decide(np.array([[0.6, 0.3, 0.1]]), np.array([1, 1, 7])).tolist() == [2]


@pytest.mark.parametrize("seed", range(6))
def test_a_gain_that_is_only_luck_moves_nothing(seed):
    predicted, y = calibrated([0, 0], seed)
    factors, labels = choose_factors(METRICS["accuracy"], predicted, y, PART, seed)
    assert factors[0] == factors[1]
    assert (labels == predicted.argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("name", "offsets"),
    [("f1", [3, 0]), ("balanced-accuracy", [3, 0]), ("balanced-accuracy", [3, 1, 0])],
)
def test_a_real_gain_is_taken_and_holds_on_new_rows(name, offsets):
    metric, (new, new_y) = METRICS[name], calibrated(offsets, seed=1)
    factors, _ = choose_factors(metric, *calibrated(offsets), PART, 0)
    assert metric(new_y, decide(new, factors)) > metric(new_y, new.argmax(axis=1)) + 0.05


def test_a_part_has_no_say_in_its_own_threshold():
    predicted, y = calibrated([3, 0])
    own, metric = PART == 0, METRICS["f1"]
    _, before = choose_factors(metric, predicted, y, PART, 0)
    _, after = choose_factors(metric, predicted, np.where(own, 1, y), PART, 0)
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_metrics_of_probabilities_have_no_threshold():
    assert choose_factors(METRICS["auc"], *calibrated([3, 0]), PART, 0)[0].tolist() == [1, 1]
