import numpy as np
import pytest
from sklearn import metrics

from foldwise.report.analyses import class_mistakes
from foldwise.report.analyses.scored import Scored
from foldwise.tasks.decisions import decide
from foldwise.tasks.metrics import find_metric

rng = np.random.default_rng(0)
STATED = rng.random(5000).round(2)
TRUE = rng.random(5000) < STATED
WEIGHT = rng.integers(4, size=5000) * 1.0


def scored(y, estimates, metric="accuracy", weight=None):
    if estimates.ndim == 1:
        estimates = np.column_stack([1 - estimates, estimates])
    y, metric = np.asarray(y, np.intp), find_metric(metric)
    task = metric.task(["y"], list(map(str, range(estimates.shape[1]))), y)
    usual = metric.options(y, estimates)[0]
    weight = np.ones(len(y)) if weight is None else weight
    ids = np.arange(len(y)) + 100
    return Scored(task, metric, usual, ids, y, estimates, decide([usual], estimates), weight)


def test_curves_agree_with_scikit_learn_on_tied_scores_and_weights():
    (curves,) = class_mistakes.curves(scored(TRUE, STATED, weight=WEIGHT))["curves"]
    given = {"y_true": TRUE, "y_score": STATED, "sample_weight": WEIGHT}
    assert curves["auc"] == pytest.approx(metrics.roc_auc_score(**given))
    assert curves["average_precision"] == pytest.approx(metrics.average_precision_score(**given))
    reference = set(zip(*metrics.roc_curve(**given, drop_intermediate=False)[:2], strict=True))
    assert set(zip(curves["false_positive_rate"], curves["recall"], strict=True)) <= reference


def test_each_threshold_scores_as_its_labels_do():
    found = class_mistakes.threshold(scored(TRUE, STATED, "f1", WEIGHT))["threshold"]
    expected = [
        metrics.f1_score(TRUE, at < STATED, sample_weight=WEIGHT) for at in found["at"][::7]
    ]
    assert found["lines"]["F1"][::7] == pytest.approx(expected)


def test_the_surer_rows_are_scored_alone():
    estimates = np.array([[0.9, 0.1, 0], [0.2, 0.8, 0], [0.3, 0.3, 0.4], [0.5, 0.3, 0.2]])
    found = class_mistakes.threshold(scored([0, 1, 2, 1], estimates))["threshold"]
    at = list(found["at"])
    accuracy, share = found["lines"].values()
    assert at[-1] == 0.89
    places = [at.index(threshold) for threshold in (0.1, 0.4, 0.5)]
    assert accuracy[places] == pytest.approx([3 / 4, 2 / 3, 1])
    assert share[places] == pytest.approx([1, 3 / 4, 1 / 2])


def test_calibration_tells_honest_from_timid():
    honest, timid = (
        class_mistakes.calibration(scored(TRUE, stated))["calibration"]["error"]
        for stated in (STATED, 0.25 + STATED / 2)
    )
    assert honest < 0.03
    assert timid == pytest.approx(0.125, abs=0.02)


def test_the_worst_rows_are_the_surest_mistakes():
    found = class_mistakes.worst_rows(scored([0, 1, 1, 0], np.array([0.6, 0.9, 0.1, 0.2])))
    assert found["worst_rows"] == [
        {"id": "102", "true": "1", "predicted": "0", "probability": 0.1},
        {"id": "100", "true": "0", "predicted": "1", "probability": 0.4},
    ]


def test_places_give_the_score_of_a_ranking():
    estimates = rng.dirichlet(np.ones(5), size=300)
    ranked = scored(rng.integers(5, size=300), estimates, "map@3")
    places = class_mistakes.places(ranked)["places"]
    assert places @ [1, 1 / 2, 1 / 3] == pytest.approx(ranked.metric(ranked.y, ranked.answers))


def test_many_classes_are_cut_to_the_largest_and_the_hardest():
    y = np.arange(400) % 40
    many = scored(y, np.eye(40)[np.where(y == 39, 0, y)])
    found = class_mistakes.confusion(many) | class_mistakes.curves(many)
    assert found["confusion"]["counts"].shape == (30, 30)
    assert found["mix_ups"] == [{"true": "39", "predicted": "0", "rows": 10}]
    assert found["worst_class"] == {"class": "39", "rows": 10, "recall": 0}
    assert [curve["class"] for curve in found["curves"]][-1] == "39"
