"""Each task's report has the views that suit it."""

import numpy as np
import pandas as pd
import pytest
from report.pages import QUICK_AMOUNTS, SCRIPT, contest_of, people, reported
from scipy.stats import pearsonr

OF_CLASSES = {"confusion", "mix_ups", "worst_class", "curves", "calibration", "threshold"}
OF_AMOUNTS = {"against_actual", "residuals"}
OF_GRADES = {"confusion", "mix_ups", "worst_class", "cuts"}


@pytest.mark.parametrize(
    ("metric", "classes", "views"),
    [
        ("balanced-logloss", "ab", OF_CLASSES),
        ("f1-micro", "abc", OF_CLASSES),
        ("map@2", "abcd", OF_CLASSES | {"places"}),
        ("kappa", "3456", OF_GRADES),
        ("rmsle", "", OF_AMOUNTS),
        ("median-ae", "", OF_AMOUNTS),
        ("r2", "", OF_AMOUNTS),
        ("mape", "", OF_AMOUNTS),
    ],
)
def test_views_follow_from_the_metric(tmp_path, metric, classes, views):
    full_report = metric in ("map@2", "kappa", "rmsle")
    contest = contest_of(tmp_path / "contest", people(classes=list(classes)))
    models = ["logistic" if "curves" in views else "linear", "mlp"]
    report, page = reported(tmp_path, contest, metric=metric, model=models, full_report=full_report)
    assert set(report["mistakes"]) == views | {"target", "worst_rows"}
    low, high = report["answer"]["test_interval"]
    assert low < report["entries"][0]["interval"][0] < report["cv_score"] < high
    assert report["drivers"][0]["columns"][0]["name"] == SCRIPT
    has_course = "curves" in views and (full_report or len(classes) == 2)
    assert ("course" in page.texts) == has_course


def test_the_worst_amount_is_found_by_its_id_and_residuals_show_a_missed_curve(tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 400)
    frame = pd.DataFrame({"x": x, "price": x**2 + 5})
    frame.loc[7, "price"] += 300
    contest = contest_of(tmp_path / "contest", frame, targets=["price"])
    report, page = reported(tmp_path, contest, target="price", metric="rmse", **QUICK_AMOUNTS)
    found = report["mistakes"]
    worst = found["worst_rows"][0]
    assert (worst["id"], worst["true"]) == ("1007", pytest.approx(frame.loc[7, "price"]))
    first, *_, last = found["residuals"]["median"]
    assert min(first, last) > 5 > -5 > found["residuals"]["median"][5]
    assert {"actual price", "predicted price"} <= set(page.axis_titles)
    assert report["drivers"][0]["levels"][0]["towards"] in ("higher price", "lower price")


def test_cuts_are_given_in_the_grades_own_numbers(tmp_path):
    frame = people(600, classes=["10", "20", "30"])
    report, _ = reported(tmp_path, frame, metric="kappa", **QUICK_AMOUNTS)
    low, high = report["mistakes"]["cuts"]["values"]
    assert 10 < low < 20 < high < 30


@pytest.mark.parametrize(("metric", "model"), [("auc", "logistic"), ("rmse", "linear")])
def test_several_targets_are_scored_apart_the_worst_first(tmp_path, metric, model):
    frame, rng = people(), np.random.default_rng(1)
    frame = frame.assign(y=(frame["y"] == "低") * 1, luck=rng.integers(2, size=len(frame)))
    options = {"target": ["y", "luck"], "metric": metric, "model": [model], "full_report": True}
    report, page = reported(tmp_path, frame, **options)
    assert [one["name"] for one in report["targets"]] == ["luck", "y"]
    assert np.mean([one["score"] for one in report["targets"]]) == pytest.approx(report["cv_score"])
    assert [one["target"] for one in (report["mistakes"], *report["other_mistakes"])] == [
        "luck",
        "y",
    ]
    assert "course" not in page.texts


def test_a_users_metric_may_refuse_a_constant(tmp_path):
    def correlation(y_true, y_pred):
        if np.ptp(y_pred) == 0:
            raise ValueError("constant")
        return pearsonr(y_true, y_pred)[0]

    correlation.wants = "amounts"
    report, page = reported(tmp_path, people(classes=()), metric=correlation, **QUICK_AMOUNTS)
    assert report["answer"]["without_features"] is None
    assert "Expect this correlation" in page.texts["header"]


def test_extra_rows_are_counted_apart_and_weights_are_in_the_folds_scores(tmp_path):
    frame = people(300).assign(heft=lambda rows: np.where(rows.index % 4, 1, 20))
    report, _ = reported(tmp_path, frame[:240], extra=frame[240:], weight="heft", holdout=0.5)
    assert (report["data"]["rows"], report["data"]["extra_rows"]) == (240, 60)
    assert np.sum(report["mistakes"]["confusion"]["counts"]) == 120
    assert report["entries"][0]["folds"] == [pytest.approx(report["cv_score"])]
    curve = report["mistakes"]["threshold"]
    assert curve["lines"]["accuracy"][curve["at"].index(0.5)] == pytest.approx(report["cv_score"])


@pytest.mark.parametrize("model", ["logistic", "trees", "kernel"])
def test_drivers_name_the_columns_that_a_transform_made(tmp_path, model):
    def renamed(rows):
        return pd.DataFrame({"made": rows[SCRIPT], "day": rows["day"]})

    options = {"transform": renamed, "model": [model], "folds": 2, "full_report": model == "kernel"}
    report, _ = reported(tmp_path, people(), **options)
    assert report["drivers"][0]["columns"][0]["name"] == "made"
