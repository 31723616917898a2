import numpy as np
import pytest
from models.samples import finite_differences
from scipy import special

from foldwise.models import losses


def scores_and_targets(classes):
    rng = np.random.default_rng(0)
    targets = losses.targets_of(rng.integers(classes, size=12), classes)
    return 2 * rng.normal(size=targets.shape), targets


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("loss", [losses.cross_entropy, losses.hinge])
def test_slope_matches_finite_differences(loss, classes):
    scores, targets = scores_and_targets(classes)
    expected = finite_differences(lambda s: loss(s, targets)[0].sum(), scores)
    assert loss(scores, targets)[1] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("classes", [2, 4])
def test_curvature_is_the_slope_of_the_slope(classes):
    scores, targets = scores_and_targets(classes)
    slope, curvature = losses.cross_entropy_derivatives(scores, targets)
    assert slope == pytest.approx(losses.cross_entropy(scores, targets)[1])
    expected = finite_differences(lambda s: losses.activate(s)[:, -1].sum(), scores)
    assert curvature[:, -1] == pytest.approx(expected[:, -1], abs=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scores", [[[1e30], [-1e30], [800]], [[1e30, 0, -1e30], [-800, 800, 0]]])
def test_extreme_scores_do_not_overflow(scores, dtype):
    scores = np.array(scores, dtype)
    full = scores if scores.shape[1] > 1 else np.hstack([0 * scores, scores])
    targets = losses.targets_of(np.zeros(len(scores)), full.shape[1])
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        value, slope = losses.cross_entropy(scores, targets)
        probabilities = losses.probabilities(scores)
    assert value == pytest.approx(-special.log_softmax(full, axis=1)[:, 0])
    assert probabilities == pytest.approx(special.softmax(full, axis=1))
    assert np.abs(slope).max() == 1


@pytest.mark.parametrize("counts", [[3, 7], [1, 4, 5]])
def test_prior_scores_predict_the_class_shares(counts):
    targets = losses.targets_of(np.repeat(range(len(counts)), counts), len(counts))
    shares = losses.probabilities(losses.prior_scores(targets)[None])[0]
    assert shares == pytest.approx(np.array(counts) / 10)
