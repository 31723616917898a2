import numpy as np
import pytest
from scipy import optimize

from foldwise.models.solvers.descent import RULES, descend
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.thinning import thinned


def three_epochs_over_ten_rows(gradient_of):
    start, rng = np.zeros(1), np.random.default_rng(0)
    step = RULES["sgd"].start(1.0, start)
    return list(descend(start, gradient_of, step, rows=10, batch_size=4, epochs=3, rng=rng))


def test_each_epoch_shuffles_and_keeps_the_last_partial_batch():
    batches = []

    def record(numbers):
        batches.append(numbers)
        return np.zeros(1)

    three_epochs_over_ten_rows(record)
    assert list(map(len, batches)) == [4, 4, 2] * 3
    orders = np.concatenate(batches).reshape(3, 10)
    assert (np.sort(orders) == np.arange(10)).all()
    assert len(np.unique(orders, axis=0)) == 3


def textbook_step(rule, gradients):
    t = len(gradients)
    ages = np.arange(t)[::-1]
    if rule == "sgd":
        return gradients[-1] / t**0.5
    if rule == "momentum":
        return 0.9**ages @ gradients
    if rule == "adagrad":
        return gradients[-1] / np.sqrt((gradients**2).sum(axis=0))
    first = np.average(gradients, axis=0, weights=0.9**ages)
    return first / np.sqrt(np.average(gradients**2, axis=0, weights=0.999**ages))


@pytest.mark.parametrize("rule", ["sgd", "momentum", "adagrad", "adam"])
def test_rules_take_the_textbook_steps(rule):
    gradients = np.random.default_rng(0).normal(size=(8, 3))
    step = RULES[rule].start(0.1, np.zeros(3))
    for t, gradient in enumerate(gradients, 1):
        expected = 0.1 * textbook_step(rule, gradients[:t])
        assert step(gradient, t) == pytest.approx(expected, rel=1e-5)


def test_divergence_is_reported():
    with np.errstate(invalid="ignore"), pytest.raises(FloatingPointError, match="learning rate"):
        three_epochs_over_ten_rows(lambda numbers: np.full(1, np.inf))


def test_lbfgs_follows_a_curved_valley_and_admits_when_it_has_not_finished():
    def valley(point):
        return optimize.rosen(point), optimize.rosen_der(point)

    point, steps = minimise(valley, np.zeros(5), tolerance=1e-18, max_steps=500)
    assert point == pytest.approx(np.ones(5), abs=1e-6)
    assert steps < 500
    assert minimise(valley, np.zeros(5), max_steps=3)[1] == 3


@pytest.mark.parametrize("period", [2, 3, 4, 12])
def test_thinning_is_even_whatever_the_rows_period(period):
    rows = thinned(24_000, 2000)
    assert (rows // 12 == np.arange(2000)).all()
    assert np.bincount(rows % period) == pytest.approx([2000 / period] * period, rel=0.25)
