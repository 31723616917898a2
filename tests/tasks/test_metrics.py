from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from foldwise.errors import InputError
from foldwise.options import METRIC_NAMES
from foldwise.tasks.metrics import METRICS, confusion

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
LABEL_REFERENCES = {
    "accuracy": reference.accuracy_score,
    "balanced-accuracy": reference.balanced_accuracy_score,
    "f1": partial(reference.f1_score, zero_division=0),
    "f1-macro": partial(reference.f1_score, average="macro"),
    "mcc": reference.matthews_corrcoef,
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


def test_every_option_has_a_metric():
    assert tuple(METRICS) == METRIC_NAMES


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", LABEL_REFERENCES)
@seeded
@given(data=st.data())
def test_label_metrics_match_scikit_learn(name, data):
    classes = 2 if name == "f1" else data.draw(st.integers(2, 5))
    y, labels = data.draw(labellings(classes))
    expected = pytest.approx(LABEL_REFERENCES[name](y, labels))
    assert METRICS[name](y, labels) == expected
    stack = np.broadcast_to(confusion(y, labels, classes), (2, 3, classes, classes))
    assert METRICS[name].from_confusion(stack)[1, 2] == expected


@seeded
@given(forecasts())
def test_probability_metrics_match_scikit_learn(forecast):
    y, probabilities = forecast
    scores = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    auc = reference.roc_auc_score(y, scores, multi_class="ovr")
    assert METRICS["auc"](y, probabilities) == pytest.approx(auc, abs=1e-12)
    assert METRICS["logloss"](y, probabilities) == pytest.approx(reference.log_loss(*forecast))


@seeded
@given(labellings(4))
def test_confusion_matches_scikit_learn(labelling):
    expected = reference.confusion_matrix(*labelling, labels=range(4))
    assert (confusion(*labelling, 4) == expected).all()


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
    assert (confusion(y, y, 26) == np.eye(26)).all()
    assert METRICS["mcc"].from_confusion(np.diag([10**6, 10**6])) == pytest.approx(1)


def test_f1_on_three_classes_names_the_macro_form():
    with pytest.raises(InputError, match="f1-macro"):
        METRICS["f1"]([0, 1, 2], [0, 1, 1])
