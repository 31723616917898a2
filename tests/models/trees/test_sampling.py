import numpy as np
import pytest

from foldwise.models.trees.sampling import sample_features, sample_outputs, sample_rows

ROWS = 200


def derivatives(outputs):
    predicted = np.random.default_rng(0).uniform(0.05, 0.9, (outputs, ROWS)).astype(np.float32)
    return np.array([predicted - (np.arange(ROWS) % 4 == 0), predicted * (1 - predicted)])


def sampled(exact, share, draws):
    """The drawn rows, and the weighted derivatives of all rows, which are 0 for the others."""
    outputs = exact.shape[1]
    packed = np.zeros(ROWS * outputs, np.int64)
    rows, unit = sample_rows(*exact, share, draws.astype(np.float32), packed)
    return rows, np.array(np.divmod(packed.reshape(ROWS, outputs).T, 2**32)) * unit


@pytest.mark.parametrize("outputs", [1, 3])
def test_weighted_rows_are_right_on_average(outputs):
    exact, evenly = derivatives(outputs), (np.arange(1000) + 0.5) / 1000
    rows, weighted = zip(*(sampled(exact, 0.3, np.full(ROWS, u)) for u in evenly), strict=True)
    assert np.mean(weighted, axis=0) == pytest.approx(exact, rel=0.02)
    chance = np.bincount(np.concatenate(rows)) / len(evenly)
    assert chance.mean() == pytest.approx(0.3, abs=0.01)
    assert np.corrcoef(chance, np.linalg.norm(exact[0], axis=0))[0, 1] > 0.9


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_a_share_of_one_keeps_every_row_as_it_is(scale):
    exact = derivatives(1) * np.float32(scale)
    rows, weighted = sampled(exact, 1.0, np.full(ROWS, 0.999))
    assert rows.tolist() == list(range(ROWS))
    assert weighted / scale == pytest.approx(exact / scale, abs=1e-6)


def test_rows_with_nothing_to_teach_are_not_drawn():
    rows, weighted = sampled(0 * derivatives(1), 0.5, np.zeros(ROWS))
    assert len(rows) == 0
    assert (weighted == 0).all()


def test_features_that_gained_are_favoured_and_none_is_ruled_out():
    rng, gains = np.random.default_rng(0), np.array([100.0] + [0] * 9)
    drawn = np.bincount(np.concatenate([sample_features(gains, 0.4, rng) for _ in range(200)]))
    assert drawn.sum() == 4 * 200
    assert drawn[0] > 190 and drawn[1:].min() > 40


def test_outputs_with_nothing_left_to_learn_are_passed_over():
    gradient = np.zeros((10, 5), np.float32)
    gradient[[2, 7]] = 0.1
    assert sample_outputs(gradient, 2, np.random.default_rng(0)).tolist() == [2, 7]
