"""Whole runs of every kind, and the two files that each must leave."""

import json
import shlex
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from foldwise.cli import main
from foldwise.report.page import render

SCRIPT = "<script>alert(1)</script>"
QUICK = {"model": ["logistic"], "features": "plain", "penalty": [0.1, 0.01], "epochs": 3}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def people(rows=240, classes=("低", "<b>高</b>")):
    rng = np.random.default_rng(0)
    level = rng.choice(["硕士", "$x$", 'a & "b"'], rows)
    size = rng.normal(size=rows)
    score = size + 3 * (level == "$x$") + rng.normal(size=rows)
    y = pd.qcut(score, len(classes), labels=classes).astype(str)
    return pd.DataFrame({SCRIPT: level, "年龄": 1000 * size, "day": np.arange(rows) // 8, "y": y})


def reported(tmp_path, contest, **options):
    """The report, once it is known to be strict JSON and all that the page is made from."""
    options = QUICK | {"target": "y"} | options
    result = foldwise.submit(contest, tmp_path / "out", quiet=True, **options)
    text = (result.folder / "report.json").read_text("utf-8")
    report = json.loads(text, parse_constant=pytest.fail)
    html = (result.folder / "report.html").read_text("utf-8")
    assert report == result.report
    assert render(report) == html
    assert "None" not in html.replace(report["reproduce"]["command"], "")
    assert (report["metric"], report["chosen"]) == (result.metric, result.chosen)
    return report, Page(html)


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
    assert "--full-report" in page.text
    assert "a refit on all rows" in page.text


def test_full_report_measures_what_the_run_did_not(tmp_path):
    frame = people(300)
    test = frame[200:].drop(columns="y")
    report, page = reported(tmp_path, frame[:200], test=test, penalty=[0.1], full_report=True)
    assert report["fit"]["learning_curve"]["rows"] == [20, 40, 80, 160]
    course = report["course"]
    assert len(course["penalties"]["path"]["values"]) > 2
    assert len(course["generative_against_logistic"]["entries"]) == 2
    scaled, raw = course["normalisation"]["runs"]
    assert scaled["validation_loss"][0] < raw["validation_loss"][0] / 2
    assert scaled["history"]["steps"] == [1, 2, 3]
    assert report["checks"]["train_against_test"]["columns"] == ["day"]
    assert [entry["name"] for entry in report["entries"]] == ["logistic"]
    assert "needs extra fits" not in page.text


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
    assert "KNeighborsClassifier(n_neighbors=9)" in report["reproduce"]["command"]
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
    assert report["checks"]["train_against_test"]["status"] == "ok"


def test_the_command_makes_the_same_run_again(tmp_path):
    contest = tmp_path / "it's $HOME"
    contest.mkdir()
    people().to_csv(contest / "train.csv", index=False)
    (contest / "contest.toml").write_text("folds = 3\n")
    first, _ = reported(tmp_path, contest, drop=[SCRIPT], folds=5, seed=4, normalize=False)
    words = shlex.split(first["reproduce"]["command"])
    assert "--repeats" not in words
    assert CliRunner().invoke(main, [*words[1:], "--out", str(tmp_path / "again")]).exit_code == 0
    again = json.loads((tmp_path / "again" / "report.json").read_text("utf-8"))
    assert (again["entries"], again["reproduce"]) == (first["entries"], first["reproduce"])
