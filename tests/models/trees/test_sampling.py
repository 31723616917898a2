import numpy as np
import pytest

from foldwise.models.trees.sampling import sample_features, sample_rows, sketch

ROWS = 200


def derivatives():
    predicted = np.random.default_rng(0).uniform(0.05, 0.9, ROWS).astype(np.float32)
    return np.array([predicted - (np.arange(ROWS) % 4 == 0), predicted * (1 - predicted)])


def sampled(exact, share, draws):
    """The drawn rows, and the weighted derivatives of all rows, which are 0 for the others."""
    packed = np.zeros(ROWS, np.int64)
    rows, unit = sample_rows(*exact, share, draws.astype(np.float32), packed)
    return rows, np.array(np.divmod(packed, 2**32)) * unit


def test_weighted_rows_are_right_on_average():
    exact, evenly = derivatives(), (np.arange(1000) + 0.5) / 1000
    rows, weighted = zip(*(sampled(exact, 0.3, np.full(ROWS, u)) for u in evenly), strict=True)
    assert np.mean(weighted, axis=0) == pytest.approx(exact, rel=0.02)
    chance = np.bincount(np.concatenate(rows)) / len(evenly)
    assert chance.mean() == pytest.approx(0.3, abs=0.01)
    assert np.corrcoef(chance, abs(exact[0]))[0, 1] > 0.9


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_a_share_of_one_keeps_every_row_as_it_is(scale):
    exact = derivatives() * np.float32(scale)
    rows, weighted = sampled(exact, 1.0, np.full(ROWS, 0.999))
    assert rows.tolist() == list(range(ROWS))
    assert weighted / scale == pytest.approx(exact / scale, abs=1e-6)


def test_rows_with_nothing_to_teach_are_not_drawn():
    rows, weighted = sampled(0 * derivatives(), 0.5, np.zeros(ROWS))
    assert len(rows) == 0
    assert (weighted == 0).all()


def test_features_that_gained_are_favoured_and_none_is_ruled_out():
    rng, gains = np.random.default_rng(0), np.array([100.0] + [0] * 9)
    drawn = np.bincount(
        np.concatenate([sample_features(gains, 0.4, rng) for _ in range(200)]).astype(int)
    )
    assert drawn.sum() == 4 * 200
    assert drawn[0] > 190 and drawn[1:].min() > 40


def test_a_sketch_is_the_derivatives_along_a_mix_of_the_outputs_with_most_to_learn():
    left_to_learn = np.isin(np.arange(10), [1, 2, 7, 8])
    gradient, hessian = np.diag(left_to_learn).astype(np.float32), np.eye(10, dtype=np.float32)
    direction, squares = sketch(gradient, hessian, np.random.default_rng(0))
    assert ((direction != 0) == left_to_learn).all()
    assert squares == pytest.approx(direction**2)
