"""Whole runs of every kind, and the two files that each must leave."""

import re

import numpy as np
import pandas as pd
import pytest
from commands import QUICK, command
from report.pages import SCRIPT, Page, contest_of, people, reported
from sklearn.neighbors import KNeighborsClassifier

from foldwise.report.page import render


def test_names_stay_text_and_the_page_stands_alone(tmp_path):
    _, page = reported(tmp_path, people())
    for text in (f"{SCRIPT} = $x$", f'{SCRIPT} = a & "b"', "年龄", "<b>高</b>"):
        assert text in page.text
    assert not page.tags & {"script", "link", "img"}
    assert all(link.startswith("#") for link in page.links)


def test_default_report_answers_and_says_how_to_get_the_rest(tmp_path):
    report, page = reported(tmp_path, people(), model=["logistic", "generative"])
    chosen, runner_up, _ = report["entries"]
    assert chosen["interval"][0] < report["cv_score"] < chosen["interval"][1]
    assert runner_up["gap"]["lead"] == pytest.approx(chosen["score"] - runner_up["score"])
    assert np.mean(chosen["folds"]) == pytest.approx(report["cv_score"])
    assert report["fit"]["learning_curve"] is report["course"]["normalisation"] is None
    assert "full_report=True" in page.commands[-1]
    assert page.texts["course"].count("Answer.") == 3


def test_full_report_measures_what_the_run_did_not(tmp_path):
    frame = people(300)
    test = frame[200:].drop(columns="y").assign(day=lambda rows: rows["day"] + 25)
    report, page = reported(tmp_path, frame[:200], test=test, penalty=[0.1], full_report=True)
    assert report["fit"]["learning_curve"]["rows"] == [20, 40, 80, 160]
    course = report["course"]
    penalties = course["penalties"]["path"]
    assert {0.1, 0} < set(penalties["values"])
    assert penalties["training_loss"] == pytest.approx(
        sorted(penalties["training_loss"])[::-1], abs=1e-5
    )
    assert page.texts["course"].count("Answer.") == 4
    assert len(course["generative_against_logistic"]["entries"]) == 2
    scaled, raw = course["normalisation"]["runs"]
    assert scaled["validation_loss"][0] < raw["validation_loss"][0] / 2
    assert scaled["history"]["steps"] == [1, 2, 3]
    assert report["checks"]["train_against_test"]["columns"] == ["day"]
    assert [entry["name"] for entry in report["entries"]] == ["logistic"]
    assert "extra fits" not in page.text


@pytest.mark.parametrize(
    ("options", "folds", "scored"),
    [
        ({"holdout": 0.25}, 1, 60),
        ({"time": "day", "metric": "logloss"}, 5, 200),
        ({"group": "day", "metric": "mcc"}, 5, 240),
        ({"repeats": 2, "metric": "f1"}, 10, 240),
        ({"model": ["svm", "mlp"], "metric": "auc"}, 5, 240),
    ],
)
def test_every_kind_of_validation(tmp_path, options, folds, scored):
    report, _ = reported(tmp_path, people(), full_report=True, **options)
    assert len(report["entries"][0]["folds"]) == folds
    assert np.sum(report["mistakes"]["confusion"]["counts"]) == scored


def test_a_class_missing_from_folds(tmp_path):
    frame = people(classes=("a", "b", "c"))
    frame.loc[0, "y"] = "once"
    report, _ = reported(tmp_path, frame, full_report=True)
    assert report["mistakes"]["confusion"]["precision"][3] is None


def test_an_undefined_fold_score_is_null(tmp_path):
    frame = people().assign(y=["yes"] * 2 + ["no"] * 238)
    report, page = reported(tmp_path, frame, metric="auc")
    assert report["entries"][0]["folds"].count(None) == 3
    assert "n/a" in page.text


def test_nothing_to_learn_from(tmp_path):
    frame = people().assign(**{SCRIPT: "same", "年龄": 1.5, "day": [0] * 239 + [1]})
    report, _ = reported(tmp_path, frame, full_report=True)
    assert report["fit"]["verdict"] == "underfitting"


def test_an_outside_estimator_is_explained_by_permutation(tmp_path):
    report, _ = reported(tmp_path, people(), model=[KNeighborsClassifier(9)], full_report=True)
    (drivers,) = report["drivers"]
    assert (drivers["method"], drivers["columns"][0]["name"]) == ("permutation", SCRIPT)
    assert "sklearn" in report["reproduce"]["versions"]


def test_sparse_files(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("train.libsvm", "test.libsvm"):
        lines = [
            f"{2 * k - 1} {1 + k}:1 {rng.integers(3, 400)}:0.5\n" for k in rng.integers(2, size=90)
        ]
        (tmp_path / name).write_text("".join(lines))
    report, _ = reported(
        tmp_path, tmp_path, target=None, model=["logistic", "mlp"], full_report=True
    )
    assert len(report["checks"]["giveaway"]["columns"]) == 2
    assert report["checks"]["giveaway"]["command"] is None  # --drop refuses LIBSVM
    assert report["checks"]["train_against_test"]["status"] == "ok"


def test_the_first_screen_names_the_file_the_range_the_metric_and_each_warning_once(tmp_path):
    frame = people().assign(later=lambda rows: rows["y"].map({"低": "a", "<b>高</b>": "b"}))
    frame.loc[220:, SCRIPT] = "new"
    report, page = reported(tmp_path, contest_of(tmp_path / "contest", frame))
    first = page.texts["header"]
    assert f"Upload {tmp_path / 'out' / 'submission.csv'}" in first
    assert "{:.4f} to {:.4f}".format(*report["answer"]["test_interval"]) in first
    assert "40 test rows are" in first and "assumed to be accuracy" in first
    assert first.count("'later' alone") == first.count("levels that training lacks") == 1
    assert report["checks"]["unseen_levels"]["columns"] == [
        {"name": SCRIPT, "share": 0.5, "surprising": True}
    ]


def test_new_levels_that_the_folds_met_too_are_no_warning(tmp_path):
    towns = np.random.default_rng(0).integers(100, size=240)
    frame = people().assign(town=[f"t{town}" for town in towns])
    report, page = reported(
        tmp_path, contest_of(tmp_path / "contest", frame), metric="accuracy", epochs=None
    )
    assert report["checks"]["unseen_levels"]["status"] == "note"
    assert report["warnings"] == []
    assert "No data warnings" in page.texts["header"] and "assumed" not in page.texts["header"]


def test_a_warning_reaches_the_terminal_once(tmp_path):
    frame = people().assign(later=lambda rows: rows["y"].map({"低": "a", "<b>高</b>": "b"}))
    frame.loc[220:, SCRIPT] = "new"
    contest = contest_of(tmp_path / "contest", frame)
    said = command("submit", contest, "--out", tmp_path / "out", *QUICK).stderr
    assert said.count("'later' alone") == said.count("levels that training lacks") == 1


def test_a_model_has_one_score_although_its_threshold_moved(tmp_path):
    frame = people(2000, classes=list("abcdefgh")).assign(y=lambda rows: (rows["y"] == "h") * 1)
    report, page = reported(tmp_path, frame, metric="f1")
    (model,) = report["models"]
    unmoved = model["path"]["validation_score"][model["best"]]
    assert report["answer"]["threshold"] < 0.5 and unmoved < report["cv_score"] - 0.05
    for section in ("header", "models", "fit", "course"):
        assert f"{report['cv_score']:.4f}" in page.texts[section]
    for section in ("models", "fit", "course"):
        assert f"{unmoved:.4f}" not in page.texts[section]


@pytest.mark.parametrize(
    ("lead", "real", "said"),
    [
        (0.01, True, "blend really beats other"),
        (0.01, False, "blend leads by 0.0100"),
        (-0.01, False, "other leads by 0.0100 (95% interval -0.0200 to 0.0300)"),
        (-0.01, True, "other really beats blend"),
    ],
)
def test_the_page_says_truly_who_leads(tmp_path, lead, real, said):
    report, _ = reported(tmp_path, people(), model=["logistic", "generative"])
    gap = {"entry": "blend", "other": "other", "lead": lead, "interval": [-0.03, 0.02]}
    report["entries"][1]["gap"] = gap | {"real": real}
    assert said in Page(render(report)).texts["header"]


def test_a_search_of_many_models_keeps_the_page_short(tmp_path):
    report, page = reported(tmp_path, people(), model=["logistic", "mlp"])
    network = next(model for model in report["models"] if model["name"] == "mlp")
    for copy in range(40):
        report["models"].append(network | {"name": f"mlp-{copy}"})
        report["entries"].append(report["entries"][-1] | {"name": f"mlp-{copy}"})
    longer = Page(render(report))
    assert longer.charts == page.charts
    assert "mlp-9" not in longer.text and "all 43 entries" in longer.text
    assert f"the kept epoch, {network['history']['kept']}." in page.texts["fit"]


def test_dates_read_as_dates(tmp_path):
    days = np.random.default_rng(0).integers(1000, size=400)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    report, _ = reported(
        tmp_path, pd.DataFrame({"when": when, "y": (days > 500) | (when.day_of_week > 4)})
    )
    names = [level["name"] for level in report["drivers"][0]["levels"]]
    assert any(re.search(r"after 2022-\d\d-\d\d$", name) for name in names)
    assert any(name.endswith(("Friday", "Saturday")) for name in names)
    assert not any(re.search(r"1[89]\d\d\d", name) for name in names)


def test_the_course_section_needs_one_of_the_courses_models(tmp_path):
    assert "course" not in reported(tmp_path, people(), model=["mlp"])[1].texts
