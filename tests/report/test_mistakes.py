import numpy as np
import pytest
from sklearn import metrics
from studies import study_of, table_of

from foldwise.report.analyses import mistakes
from foldwise.tasks.metrics import METRICS
from foldwise.training.candidates import Candidate

rng = np.random.default_rng(0)
STATED = rng.random(5000).round(2)
TRUE = rng.random(5000) < STATED


def test_curves_agree_with_scikit_learn_on_tied_scores():
    curves = mistakes.ranking_curves(STATED, TRUE)
    assert curves["auc"] == pytest.approx(metrics.roc_auc_score(TRUE, STATED))
    assert curves["average_precision"] == pytest.approx(
        metrics.average_precision_score(TRUE, STATED)
    )
    reference = set(zip(*metrics.roc_curve(TRUE, STATED, drop_intermediate=False)[:2], strict=True))
    assert set(zip(curves["false_positive_rate"], curves["recall"], strict=True)) <= reference


def test_each_threshold_scores_as_its_labels_do():
    found = mistakes.by_threshold(METRICS["f1"], STATED, TRUE.astype(int))
    expected = [metrics.f1_score(TRUE, at < STATED) for at in found["at"][::7]]
    assert found["lines"]["F1"][::7] == pytest.approx(expected)


def test_calibration_tells_honest_from_timid():
    assert mistakes.calibration(STATED, TRUE)["error"] < 0.03
    assert mistakes.calibration(0.25 + STATED / 2, TRUE)["error"] == pytest.approx(0.125, abs=0.02)


def test_many_classes_are_cut_to_the_largest_and_the_hardest():
    study = study_of(table_of({"x": np.zeros(400)}), np.arange(400) % 40)
    labels = np.where(study.oof_y == 39, 0, study.oof_y)
    entry = Candidate("entry", {}, np.ones(40), np.eye(40)[labels], labels, 0.975, 0.0)
    found = mistakes.describe_mistakes(study, entry, list(map(str, range(40))))
    assert found["confusion"]["counts"].shape == (30, 30)
    assert found["mix_ups"] == [{"true": "39", "predicted": "0", "rows": 10}]
    assert [curve["class"] for curve in found["curves"]][-1] == "39"
