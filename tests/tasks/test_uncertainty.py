import tracemalloc

import numpy as np
import pytest

from foldwise.tasks.metrics import METRICS
from foldwise.tasks.uncertainty import Bootstrap, interval, within_noise


def forecast(metric, rows):
    """Sorted by class, so that blocks of neighbouring rows would give the wrong spread."""
    rng = np.random.default_rng(1)
    y = np.sort(rng.random(rows) < 0.3).astype(int)
    p = 1 / (1 + np.exp(1 - 2 * y - rng.normal(size=rows)))
    labels = (p > 0.5).astype(int)
    if metric.wants == "amounts":
        return y + 1.0, p + 1
    if metric.wants == "ranking":
        return y, np.column_stack([labels, 1 - labels])
    return y, np.column_stack([1 - p, p]) if metric.wants == "probabilities" else labels


def resampled_scores(metric, y, entries, seed=0):
    return list(map(Bootstrap(metric, y, seed).scores, entries))


@pytest.mark.parametrize("rows", [200, 2500])
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_spread_matches_a_plain_bootstrap(metric, rows):
    y, prediction = forecast(metric, rows)
    draws = np.random.default_rng(2).integers(rows, size=(300, rows))
    plain = np.array([metric(y[draw], prediction[draw]) for draw in draws])
    scores = Bootstrap(metric, y).scores(prediction)
    assert scores.std() == pytest.approx(plain.std(), rel=0.2)
    assert interval(scores) == pytest.approx(interval(plain), abs=0.7 * plain.std())


def test_copies_of_a_row_narrow_the_interval_unless_they_are_one_unit():
    metric, rows = METRICS["accuracy"], np.tile(np.arange(300), 9)
    y, labels = forecast(metric, 300)
    once = Bootstrap(metric, y).scores(labels).std()
    assert Bootstrap(metric, y[rows], units=rows).scores(labels[rows]).std() == pytest.approx(once)
    assert Bootstrap(metric, y[rows]).scores(labels[rows]).std() == pytest.approx(
        once / 3, rel=0.15
    )


def test_the_seed_fixes_the_resamples_for_every_entry():
    metric = METRICS["accuracy"]
    y, labels = forecast(metric, 300)
    first, twin = resampled_scores(metric, y, [labels, labels], seed=3)
    assert (first == twin).all()
    assert (first == resampled_scores(metric, y, [labels], seed=3)[0]).all()
    assert (first != resampled_scores(metric, y, [labels], seed=4)[0]).any()


def test_pairing_sees_a_gain_that_two_intervals_would_hide():
    metric = METRICS["accuracy"]
    y, labels = forecast(metric, 5000)
    wrong = np.flatnonzero(labels != y)
    lucky, better = labels.copy(), labels.copy()
    lucky[wrong[:1]] ^= 1
    better[wrong[:20]] ^= 1
    base, lucky_scores, better_scores = resampled_scores(metric, y, [labels, lucky, better])
    assert interval(better_scores)[0] < interval(base)[1]
    assert not within_noise(better_scores, base)
    assert within_noise(lucky_scores, base)


@pytest.mark.filterwarnings("error")
def test_resamples_without_a_score_are_left_out():
    probabilities = np.array([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7]])
    assert interval(resampled_scores(METRICS["auc"], [0, 0, 1], [probabilities])[0]) == (1, 1)
    assert np.isnan(interval(resampled_scores(METRICS["auc"], [0, 0, 0], [probabilities])[0])).all()


def test_memory_does_not_grow_with_rows_times_resamples():
    y, probabilities = forecast(METRICS["auc"], 500_000)
    tracemalloc.start()
    resampled_scores(METRICS["auc"], y, [probabilities])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
