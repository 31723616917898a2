from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from foldwise.errors import InputError
from foldwise.tasks.metrics import METRICS, find_metric

seeded = settings(derandomize=True, deadline=None, max_examples=20, database=None)
LABEL_REFERENCES = {
    "accuracy": reference.accuracy_score,
    "balanced-accuracy": reference.balanced_accuracy_score,
    "f1": partial(reference.f1_score, zero_division=0),
    "f1-macro": partial(reference.f1_score, average="macro"),
    "f1-micro": partial(reference.f1_score, average="micro"),
    "mcc": reference.matthews_corrcoef,
}
AMOUNT_REFERENCES = {
    "rmse": reference.root_mean_squared_error,
    "rmsle": reference.root_mean_squared_log_error,
    "mae": reference.mean_absolute_error,
    "median-ae": reference.median_absolute_error,
    "r2": reference.r2_score,
    "mape": reference.mean_absolute_percentage_error,
    "smape": lambda y, p, sample_weight: reference.mean_absolute_error(
        200 * y / (y + p), 200 * p / (y + p), sample_weight=sample_weight
    ),
}


def labellings(classes):
    label = st.integers(0, classes - 1)
    return st.lists(st.tuples(label, label), min_size=1, max_size=40).map(np.transpose)


@st.composite
def forecasts(draw):
    """Every class occurs, and the probabilities are coarse enough to tie."""
    classes = draw(st.integers(2, 4))
    y = np.array([*range(classes), *draw(st.lists(st.integers(0, classes - 1), max_size=30))])
    weights = np.random.default_rng(draw(st.integers(0, 999))).integers(1, 5, (len(y), classes))
    return y, weights / weights.sum(1, keepdims=True)


def some_weights(rows, weighted):
    return np.random.default_rng(rows).uniform(0.1, 3, rows) if weighted else None


def test_every_metric_has_a_reference():
    others = {"auc", "logloss", "balanced-logloss", "map@K", "kappa"}
    assert set(METRICS) == {*LABEL_REFERENCES, *AMOUNT_REFERENCES, *others}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", LABEL_REFERENCES)
@seeded
@given(data=st.data(), weighted=st.booleans())
def test_label_metrics_match_scikit_learn(name, data, weighted):
    classes = 2 if name == "f1" else data.draw(st.integers(2, 5))
    y, labels = data.draw(labellings(classes))
    weight = some_weights(len(y), weighted)
    expected = LABEL_REFERENCES[name](y, labels, sample_weight=weight)
    assert METRICS[name](y, labels, weight) == pytest.approx(expected, abs=1e-6)


@seeded
@given(forecasts(), st.booleans())
def test_metrics_of_probabilities_and_grades_match_scikit_learn(forecast, weighted):
    y, p = forecast
    weight, likeliest = some_weights(len(y), weighted), p.argmax(axis=1)
    scores = p[:, 1] if p.shape[1] == 2 else p
    auc = reference.roc_auc_score(y, scores, multi_class="ovr", sample_weight=weight)
    assert METRICS["auc"](y, p, weight) == pytest.approx(auc, abs=1e-11)
    loss = reference.log_loss(y, p, sample_weight=weight)
    assert METRICS["logloss"](y, p, weight) == pytest.approx(loss)
    even = (1 if weight is None else weight) / np.bincount(y, weight)[y]
    loss = reference.log_loss(y, p, sample_weight=even)
    assert METRICS["balanced-logloss"](y, p, weight) == pytest.approx(loss)
    kappa = reference.cohen_kappa_score(y, likeliest, weights="quadratic", sample_weight=weight)
    assert METRICS["kappa"](y, likeliest, weight) == pytest.approx(kappa, abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", [(40,), (41, 3)], ids=["one target", "three"])
@pytest.mark.parametrize("name", AMOUNT_REFERENCES)
def test_metrics_of_amounts_match_scikit_learn(name, shape, weighted):
    y, amounts = np.random.default_rng(0).lognormal(3, size=(2, *shape))
    weight = some_weights(len(y), weighted)
    expected = AMOUNT_REFERENCES[name](y, amounts, sample_weight=weight)
    assert METRICS[name](y, amounts, weight) == pytest.approx(expected)


def test_map_at_k_is_the_reciprocal_rank_within_k():
    rng = np.random.default_rng(0)
    y, p, weight = rng.integers(5, size=50), rng.random((50, 5)), some_weights(50, True)
    expected = reference.label_ranking_average_precision_score(
        np.eye(5)[y], p, sample_weight=weight
    )
    assert find_metric("map@5")(y, np.argsort(-p), weight) == pytest.approx(expected)
    ranked = np.array([[0, 1], [1, 0], [1, 2], [0, 0]])
    assert find_metric("MAP@2")(np.zeros(4, int), ranked) == (1 + 1 / 2 + 0 + 1) / 4


@pytest.mark.parametrize("name", ["map@K", "map@0", "rmsee"])
def test_an_unknown_metric_lists_the_known_ones(name):
    with pytest.raises(InputError, match="rmsle"):
        find_metric(name)


def test_log_loss_clips_and_rescales_as_kaggle_does():
    assert METRICS["logloss"]([1], [[1.0, 0.0]]) == pytest.approx(-np.log(1e-15))
    assert METRICS["logloss"]([2], [[0.5, 0.5, 1.0]]) == pytest.approx(np.log(2))


@pytest.mark.filterwarnings("error")
def test_undefined_scores_are_nan_without_a_warning():
    assert np.isnan(METRICS["auc"]([1, 1], [[0.2, 0.8], [0.4, 0.6]]))
    assert np.isnan(METRICS["auc"]([0, 0], [[0.2, 0.8], [0.4, 0.6]]))
    assert np.isnan(METRICS["accuracy"]([], []))


def test_auc_leaves_out_a_class_that_does_not_occur():
    assert METRICS["auc"]([0, 2], [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]) == 1


def test_small_integer_types_and_large_counts_do_not_overflow():
    y = np.arange(26, dtype=np.int8)
    assert METRICS["mcc"](y, y, np.full(26, 10**6)) == pytest.approx(1)
    assert METRICS["kappa"](y, y[::-1]) == pytest.approx(-1)


def test_f1_on_three_classes_names_the_macro_form():
    with pytest.raises(InputError, match="f1-macro"):
        METRICS["f1"]([0, 1, 2], [0, 1, 1])


@pytest.mark.parametrize("name", ["mae", "median-ae"])
def test_a_median_is_fitted_on_the_less_skewed_scale(name):
    normal = np.random.default_rng(0).normal(size=2000)

    def offset(y):
        return find_metric(name).task(["y"], [], y).log_offset

    assert offset(np.exp(normal)) == offset(1e300 * np.exp(normal)) == 0
    assert offset(np.floor(5 * np.exp(normal))) == 1
    for y in (normal + 10, np.exp(normal) - 1, 100 - np.exp(normal), np.ones(5)):
        assert offset(y) is None
