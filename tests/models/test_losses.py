import numpy as np
import pytest
from models.samples import finite_differences, loss_of, targets_of
from scipy import special

from foldwise.models.losses import LOSSES, Absolute, Hinge, Logistic, Loss, Softmax, Squared

EVERY_LOSS = [kind() for kind in Loss.__subclasses__() if kind.__module__ == Loss.__module__]


def scores_and_targets(loss, outputs=4, rows=12):
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(rows, outputs))
    if isinstance(loss, Softmax):
        targets = targets_of(targets.argmax(axis=1), outputs)
    elif not loss.fits_amounts:
        targets = (targets > 0).astype(float)
    return 2 * rng.normal(size=targets.shape), targets


def test_the_list_of_losses_is_whole():
    assert {*LOSSES.values(), Hinge()} == set(EVERY_LOSS)


@pytest.mark.parametrize("loss", EVERY_LOSS, ids=repr)
def test_gradient_matches_finite_differences(loss):
    scores, targets = scores_and_targets(loss)
    expected = finite_differences(lambda s: loss.value_and_gradient(s, targets)[0].sum(), scores)
    assert loss.value_and_gradient(scores, targets)[1] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("loss", [Logistic(), Softmax(), Squared()], ids=repr)
def test_hessian_matches_finite_differences(loss):
    scores, targets = scores_and_targets(loss)
    gradient, hessian = loss.gradient_and_hessian(scores, targets)
    assert gradient == pytest.approx(loss.value_and_gradient(scores, targets)[1])
    expected = finite_differences(
        lambda s: loss.value_and_gradient(s, targets)[1][:, -1].sum(), scores
    )
    assert hessian[:, -1] == pytest.approx(expected[:, -1], abs=1e-8)


def test_the_absolute_losses_parabola_never_dips_below_it():
    loss = Absolute()
    scores, targets = scores_and_targets(loss, outputs=1)
    value, gradient = loss.value_and_gradient(scores, targets)
    same_gradient, hessian = loss.gradient_and_hessian(scores, targets)
    assert same_gradient == pytest.approx(gradient)
    for move in np.linspace(-9, 9, 37):
        parabola = value + (gradient * move + hessian * move**2 / 2)[:, 0]
        assert (parabola >= loss.value_and_gradient(scores + move, targets)[0] - 1e-9).all()


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_no_constant_nearby_beats_the_best(loss):
    _, targets = scores_and_targets(loss, rows=200)
    weight = np.random.default_rng(1).exponential(size=200) ** 2
    best = np.tile(loss.best_constant(targets, weight), (200, 1))
    for nudge in 0.1 * np.vstack([np.eye(4), -np.eye(4)]):
        assert loss.mean(best, targets, weight) < loss.mean(best + nudge, targets, weight)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scores", [[[1e30], [-1e30], [800]], [[1e30, 0, -1e30], [-800, 800, 0]]])
def test_extreme_scores_do_not_overflow(scores, dtype):
    scores = np.array(scores, dtype)
    full = scores if scores.shape[1] > 1 else np.hstack([0 * scores, scores])
    loss, targets = loss_of(full.shape[1]), targets_of(np.zeros(len(scores)), full.shape[1])
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        value, gradient = loss.value_and_gradient(scores, targets)
        probabilities = loss.predict(scores)
    assert value == pytest.approx(-special.log_softmax(full, axis=1)[:, 0])
    assert probabilities == pytest.approx(special.softmax(full, axis=1)[:, -scores.shape[1] :])
    assert np.abs(gradient).max() == 1
