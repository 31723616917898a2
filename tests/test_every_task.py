"""Each kind of task, from the contest's files to an entry, and from the saved model to it again."""

import numpy as np
import pandas as pd
import pytest
from commands import refusal, succeeded
from sklearn import metrics
from toy_contests import TASKS, linear_model, targets_in, task_rows, write_task

import foldwise

pytestmark = pytest.mark.filterwarnings("error")

LABELS = ["ant", "bee", "cat", "dog"]


def map_at_2(y, entry):
    first, second = entry["label"].str.split(expand=True).to_numpy().T
    return np.mean((first == y["label"]) + (second == y["label"]) / 2)


# For each task, another library's score of an entry, and a bound that a guess is far from.
SCORERS = {
    "yes/no": (metrics.roc_auc_score, 0.85),
    "labels": (lambda y, entry: metrics.f1_score(y, entry, average="macro"), 0.4),
    "classes": (lambda y, entry: metrics.log_loss(y, entry[LABELS].pipe(normalised)), -1.15),
    "top two": (map_at_2, 0.6),
    "grades": (lambda y, entry: metrics.cohen_kappa_score(y, entry, weights="quadratic"), 0.65),
    "amounts": (metrics.root_mean_squared_log_error, -0.3),
    "medians": (metrics.mean_absolute_error, -0.9),
    "several yes/no": (metrics.roc_auc_score, 0.85),
    "several amounts": (metrics.root_mean_squared_error, -1.3),
}


def normalised(probabilities):
    assert probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    return probabilities.div(probabilities.sum(axis=1), axis=0)


@pytest.fixture(scope="module", params=TASKS)
def run(request, tmp_path_factory):
    task = request.param
    contest = write_task(tmp_path_factory.mktemp("contest"), task)
    options = {"model": [linear_model(task), "trees"], "set": {"trees.rounds": 30}}
    return task, contest, foldwise.submit(contest, contest / "out", features="rich", **options)


def test_the_entry_is_valid_and_good(run):
    task, contest, result = run
    answers = task_rows(task, 40, seed=1)
    entry, (scorer, bound) = pd.read_csv(result.entry_path, dtype={"id": str}), SCORERS[task]
    assert entry.pop("id").equals(answers["id"]) and list(result.entry) == ["id", *entry]
    assert np.sign(bound) * scorer(answers[targets_in(answers)], entry) > bound
    assert np.sign(bound) * result.cv_score > bound
    assert result.report["cv_score"] == result.cv_score
    succeeded("check", result.entry_path, "--contest", contest)


@pytest.mark.usefixtures("no_report")
def test_the_command_line_gives_the_same_entry(run, tmp_path):
    task, contest, result = run
    models = ["--model", linear_model(task), "--model=trees", "--set", "trees.rounds=30"]
    succeeded("submit", contest, "--out", tmp_path, "--features=rich", *models)
    assert (tmp_path / "submission.csv").read_bytes() == result.entry_path.read_bytes()


def test_the_saved_model_repeats_the_entry_byte_for_byte(run, tmp_path):
    _, contest, result = run
    model, test = result.folder / "model.npz", contest / "test.csv"
    succeeded("predict", model, test, "--out", tmp_path / "command.csv")
    foldwise.predict(model, pd.read_csv(test, dtype={"id": str}), tmp_path / "python.csv")
    for name in ("command.csv", "python.csv"):
        assert (tmp_path / name).read_bytes() == result.entry_path.read_bytes()


def test_probabilities_are_those_that_the_run_kept(run, tmp_path):
    task, contest, result = run
    words = ["predict", result.folder / "model.npz", contest / "test.csv", "--probabilities"]
    if linear_model(task) == "linear":
        assert "is for classes" in refusal(*words, "--out", tmp_path / "p.csv")
        return
    succeeded(*words, "--out", tmp_path / "p.csv")
    written = pd.read_csv(tmp_path / "p.csv", index_col="id")
    kept = pd.read_csv(result.folder / "predictions.csv").filter(like=result.chosen)
    assert list(written) in (LABELS, targets_in(task_rows(task)))
    assert written.to_numpy() == pytest.approx(kept.to_numpy())


def test_it_can_be_blended_again_to_the_same_entry(run, tmp_path):
    _, contest, result = run
    again = foldwise.blend([result.folder], contest, tmp_path)
    assert again.cv_score == pytest.approx(result.cv_score, rel=1e-4) and again.report
    pd.testing.assert_frame_equal(again.entry, result.entry, rtol=1e-3)
