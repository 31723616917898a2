import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import QUICK, command
from sklearn.metrics import log_loss
from toy_contests import toy_rows, write_contest

import foldwise
from foldwise.tasks.metrics import METRICS
from foldwise.training.catalogue import MODELS

pytestmark = pytest.mark.filterwarnings("error")

CENSUS = Path(__file__).parents[1] / "data" / "census"
MODEL_NAMES = [name for name, kind in MODELS.items() if "logistic" in kind.losses]
BRIEF = {"trees.rounds": 20, "forest.trees": 10, "mlp.epochs": 5}
EVERY_MODEL = {"model": MODEL_NAMES, "metric": "logloss", "folds": 3, "set": BRIEF}
ONE_FIT = {"model": "logistic", "features": "plain", "penalty": 0.1, "folds": 2}
OF_CLASSES = [name for name, one in METRICS.items() if one.wants in ("labels", "probabilities")]
LINEAR = {"model": ["logistic", "generative"], "features": "plain"}


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    return write_contest(tmp_path_factory.mktemp("contest"))


@pytest.fixture(scope="module")
def run(contest, tmp_path_factory):
    return foldwise.submit(contest, tmp_path_factory.mktemp("out"), jobs=1, **EVERY_MODEL)


def reproducible_files(result):
    paths = [*result.folder.glob("*.csv"), result.folder / "model.npz"]
    return {path.name: path.read_bytes() for path in paths}


def test_the_default_command_writes_a_good_entry_and_says_where(contest, tmp_path):
    result = command("submit", contest, "--out", tmp_path)
    assert result.exit_code == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert f"Chosen: {report['chosen']}" in result.stdout
    assert f"{report['cv_score']:.4f}" in result.stdout
    for name in ("submission.csv", "report.html"):
        assert str(tmp_path / name) in result.stdout
    assert "Training rows" in result.stderr and "Training rows" not in result.stdout
    assert "Warning" not in result.stderr
    entry, answers = pd.read_csv(tmp_path / "submission.csv"), toy_rows(80, seed=1)
    assert list(entry) == ["id", "label"]
    assert (entry["label"] == answers["label"]).mean() > 0.75


def test_every_candidate_has_an_entry_and_the_chosen_one_is_submitted(run):
    assert set(run.scores.index) == {*MODEL_NAMES, "blend"}
    entries = {
        name: (run.folder / f"submission-{name}.csv").read_bytes() for name in run.scores.index
    }
    assert len(set(entries.values())) == len(MODEL_NAMES) + 1
    assert run.entry_path.read_bytes() == entries[run.chosen]
    written = pd.read_csv(run.entry_path, dtype={"id": str})
    assert written["id"].tolist() == run.entry["id"].tolist() == toy_rows(80, seed=1)["id"].tolist()
    assert written["label"].tolist() == pytest.approx(run.entry["label"].tolist())


def test_the_scores_can_be_recomputed_from_the_out_of_fold_file(run):
    oof = pd.read_csv(run.folder / "oof.csv", dtype={"id": str})
    assert oof[["id", "label"]].equals(toy_rows()[["id", "label"]])
    assert oof["fold"].value_counts().to_dict() == {1: 80, 2: 80, 3: 80}
    for name, score in run.scores["logloss"].items():
        assert log_loss(oof["label"], oof[name]) == pytest.approx(score)
    assert run.cv_score == run.report["cv_score"] == run.scores["logloss"][run.chosen]


@pytest.mark.usefixtures("no_report")
def test_the_same_seed_gives_the_same_bytes_on_any_number_of_threads(run, contest, tmp_path):
    again = foldwise.submit(contest, tmp_path, jobs=4, **EVERY_MODEL)
    assert reproducible_files(again) == reproducible_files(run)


@pytest.mark.usefixtures("no_report")
def test_deleting_the_solution_changes_nothing(run, contest, tmp_path):
    blind = shutil.copytree(contest, tmp_path / "blind")
    (blind / "solution.csv").unlink()
    again = foldwise.submit(blind, tmp_path / "out", **EVERY_MODEL)
    assert reproducible_files(again) == reproducible_files(run)


@pytest.mark.usefixtures("no_report")
def test_another_seed_draws_other_folds(contest, tmp_path):
    runs = [foldwise.submit(contest, tmp_path, seed=seed, **LINEAR) for seed in (0, 1)]
    assert len({reproducible_files(one)["oof.csv"] for one in runs}) == 2


@pytest.mark.parametrize(("features", "model"), [("plain", "logistic"), ("rich", "trees")])
@pytest.mark.usefixtures("no_report")
def test_raw_and_processed_forms_give_the_same_predictions(features, model, tmp_path):
    rows = toy_rows(320)
    folder = write_contest(tmp_path / "contest", rows[:240], rows[240:])
    assert command("data", folder).exit_code == 0
    options = {"features": features, "model": model, "metric": "logloss", "folds": 2}
    options["set"] = {"trees.rounds": 20}
    raw, processed = (
        foldwise.submit(folder, tmp_path / form, form=form, **options).entry
        for form in ("raw", "processed")
    )
    pd.testing.assert_frame_equal(raw, processed, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", [name for name in OF_CLASSES if name != "f1"])
@pytest.mark.usefixtures("no_report")
def test_each_metric_gets_the_kind_of_entry_that_it_scores(metric, classes, tmp_path):
    train, test = toy_rows(classes=classes), toy_rows(50, seed=1).drop(columns="label")
    entry = foldwise.submit(train, tmp_path, test=test, metric=metric, **ONE_FIT).entry
    if METRICS[metric].wants == "labels":
        assert set(entry["label"]) == set(map(str, range(classes)))
    elif classes == 2:
        assert entry["label"].between(0, 1, inclusive="neither").all()
    else:
        assert entry.iloc[:, 1:].sum(axis=1).to_numpy() == pytest.approx(np.ones(50))


def test_f1_of_three_classes_points_to_the_macro_average(tmp_path):
    with pytest.raises(foldwise.InputError, match="f1-macro"):
        foldwise.submit(toy_rows(classes=3), tmp_path, metric="f1")


@pytest.mark.parametrize(
    ("options", "folds", "rows"),
    [
        ({"repeats": 2, "folds": 3}, 6, 480),
        ({"holdout": 0.25}, 1, 60),
        ({"group": "key", "folds": 3}, 3, 240),
        ({"time": "key"}, 5, 200),
        ({"fold_column": "key"}, 6, 240),
    ],
    ids=str,
)
def test_every_kind_of_fold_runs_on_a_lone_training_file(options, folds, rows, tmp_path):
    train = toy_rows().assign(key=np.arange(240) % 6)
    result = foldwise.submit(train, tmp_path, target="label", penalty=0.1, **LINEAR, **options)
    oof = pd.read_csv(tmp_path / "oof.csv", dtype={"id": str}).merge(train[["id", "key"]])
    assert (oof["fold"].nunique(), len(oof)) == (folds, rows)
    if "key" in options.values():
        assert (oof.groupby("key")["fold"].nunique() == 1).all()
    assert result.entry is None and result.cv_score > 0.7


@pytest.mark.usefixtures("no_report")
def test_typed_options_win_over_contest_toml_and_defaults_do_not(tmp_path):
    folder = write_contest(tmp_path / "contest")
    (folder / "contest.toml").write_text('folds = 3\nmodel = ["svm"]\n')
    result = command("submit", folder, "--out", tmp_path, "--model", "logistic", "--penalty", "2,3")
    assert "at penalty 2" in result.stderr
    oof = pd.read_csv(tmp_path / "oof.csv")
    assert (oof["fold"].max(), list(oof)[3:]) == (3, ["logistic", "answer"])


@pytest.mark.parametrize(
    "option",
    [
        ["--layers", "8"],
        ["--cost", "1"],
        ["--shrinkage", "0.5"],
        ["--epochs", "3"],
        ["--batch-size", "8"],
        ["--learning-rate", "0.1"],
    ],
    ids=str,
)
@pytest.mark.usefixtures("no_report")
def test_an_option_that_no_chosen_model_uses_is_pointed_out(option, contest, tmp_path):
    assert option[0] in command("submit", contest, "--out", tmp_path, *QUICK, *option).stderr


def test_a_notebook_shows_the_scores_and_the_report_with_names_as_text(tmp_path):
    rows = toy_rows().rename(columns={"size": "</iframe><script>"})
    options = {"test": rows[:9].drop(columns="label"), "folds": 2}
    result = foldwise.submit(rows, tmp_path / "<b>", **options, **LINEAR)
    shown = result._repr_html_()
    assert f"{result.cv_score:.4f}" in shown and "<th>generative</th>" in shown
    assert "<script>" not in shown and "<b>" not in shown
    page = html.unescape(re.search('srcdoc="([^"]*)"', shown)[1])
    assert page == result.report_path.read_text("utf-8")


@pytest.mark.usefixtures("no_report")
def test_plain_features_reach_the_known_accuracy_on_census(tmp_path):
    result = foldwise.submit(CENSUS, tmp_path, **LINEAR)
    answers = pd.read_csv(CENSUS / "solution.csv", index_col="id")["label"]
    for name, least in (("logistic", 0.8865), ("generative", 0.88)):
        entry = pd.read_csv(result.folder / f"submission-{name}.csv", index_col="id")["label"]
        assert (entry == answers).mean() >= least
