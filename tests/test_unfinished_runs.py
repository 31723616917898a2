"""Runs that fail, are interrupted or meet their time limit."""

import signal
import subprocess
import sys

import pandas as pd
import pytest
from commands import QUICK, command, succeeded
from sklearn.naive_bayes import GaussianNB
from toy_contests import TASKS, linear_model, write_contest, write_task

import foldwise
from foldwise import publishing
from foldwise.training.catalogue import MODELS


@pytest.fixture
def contest(tmp_path):
    return write_contest(tmp_path / "contest")


def published(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("stage", "error", "status", "message"),
    [
        ("pipeline.load_contest", foldwise.InputError("ragged row"), 2, "ragged row"),
        ("pipeline.fit_models", KeyboardInterrupt(), 130, "Interrupted"),
        ("pipeline.fit_models", MemoryError(), 1, "out of memory"),
        ("publishing.write_report", OSError("No space left"), 1, "No space left"),
    ],
)
def test_the_earlier_entry_is_kept_and_named(stage, error, status, message, contest, monkeypatch):
    out = contest.with_name("out")
    words = ["submit", contest, "--out", out, "--entry", out / "copy.csv", *QUICK]
    assert command(*words).exit_code == 0
    earlier = published(out)
    assert earlier["copy.csv"] == earlier["submission.csv"]

    def fail(*arguments):
        raise error

    monkeypatch.setattr(f"foldwise.{stage}", fail)
    result = command(*words, "--metric", "auc")
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr and "is the earlier entry" in result.stderr
    assert published(out) == earlier


def interrupted(cue, *words):
    """The status and last words of a real run that gets Ctrl-C after a line that starts so."""
    with subprocess.Popen(
        [sys.executable, "-m", "foldwise", "submit", *words],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, which the tests may be, ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            next(line for line in process.stderr if line.startswith(cue))
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    return process.returncode, message


def test_ctrl_c_ends_a_real_run(contest, tmp_path):
    (tmp_path / "submission.csv").write_text("earlier")
    words = [contest, "--out", tmp_path, "--model=generative", "--model=svm", "--epochs=1000000"]
    status, message = interrupted("generative:", *words)
    assert status == 130
    assert "is the earlier entry" in message and "Traceback" not in message
    assert (tmp_path / "submission.csv").read_text() == "earlier"


def test_the_entry_is_never_copied_over_an_input(contest, tmp_path):
    before = published(contest)
    result = command("submit", contest, "--out", tmp_path, "--entry", contest / "test.csv")
    assert result.exit_code == 2
    assert published(contest) == before


def test_ctrl_c_in_a_search_keeps_the_best_entry_so_far(contest, tmp_path):
    words = [contest, "--out", tmp_path, "--model=mlp", "--folds=2", "--epochs=2"]
    status, message = interrupted("mlp-", *words, "--trials=1000000")
    assert status == 0
    assert "search was interrupted" in message and "Traceback" not in message
    assert len(pd.read_csv(tmp_path / "submission.csv")) == 80
    assert any(name.startswith("mlp-") for name in pd.read_csv(tmp_path / "oof.csv"))


def test_a_failing_report_withholds_no_entry(contest, tmp_path, monkeypatch):
    words = ["submit", contest, "--out", tmp_path, *QUICK]
    succeeded(*words)
    monkeypatch.setattr(publishing, "write_report", lambda *given: 1 / 0)
    result = succeeded(*words, "--metric", "auc")
    assert "there is no report: ZeroDivisionError" in result.stderr
    assert "Report:" not in result.stdout and not (tmp_path / "report.html").exists()
    assert pd.read_csv(tmp_path / "submission.csv")["label"].nunique() > 2


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.usefixtures("no_report")
def test_a_time_limit_that_is_already_past_still_gives_a_good_entry(task, tmp_path, capsys):
    contest = write_task(tmp_path / "contest", task)
    full = foldwise.submit(contest, tmp_path, model=linear_model(task), penalty=0.1)
    cut = foldwise.submit(contest, tmp_path, features="rich", time_limit=1e-9)
    assert len(cut.entry) == 40 and cut.unfinished
    assert cut.scores.iloc[0, -1] < 1.5 * full.scores.iloc[0, -1]
    assert "time limit came before" in capsys.readouterr().err
    foldwise.predict(tmp_path / "model.npz", contest / "test.csv", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == cut.entry_path.read_bytes()


@pytest.mark.parametrize("model", [name for name in MODELS if name != "linear"])
def test_the_first_model_named_is_kept_however_short_it_is_cut(model, contest, tmp_path, capsys):
    options = {"folds": 2, "metric": "logloss", "time_limit": 1e-9}
    cut = foldwise.submit(contest, tmp_path, model=[model, GaussianNB], **options)
    assert (cut.chosen, cut.unfinished) == (model, ["GaussianNB"])
    assert f"cut {model} short" in capsys.readouterr().err
    assert "time limit came before GaussianNB" in cut.report_path.read_text("utf-8")
    assert len(cut.entry) == 80 and cut.cv_score < 0.75


@pytest.mark.usefixtures("no_report")
def test_a_time_limit_that_is_never_reached_changes_nothing(contest, tmp_path):
    options = {"folds": 2, "metric": "logloss", "model": ["logistic", "mlp"], "epochs": 3}
    free, limited = (
        foldwise.submit(contest, tmp_path, time_limit=s, **options) for s in (None, 1e6)
    )
    assert limited.entry.equals(free.entry) and not limited.unfinished


@pytest.mark.usefixtures("no_report")
def test_under_a_limit_a_model_that_must_compile_goes_last(contest, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(MODELS["trees"].model_class, "must_compile", lambda: True)
    brief = {"trees.rounds": 5, "forest.trees": 5, "mlp.epochs": 1}
    foldwise.submit(contest, tmp_path, folds=2, metric="logloss", time_limit=1e6, set=brief)
    said = capsys.readouterr().err
    assert said.index("trees: log loss") > said.index("mlp: log loss")
    assert "The blend's weights: " in said


def test_a_budget_that_is_already_spent_leaves_the_line_up(contest, tmp_path):
    options = {"folds": 2, "model": "mlp", "epochs": 2, "budget": 1e-9}
    assert list(foldwise.submit(contest, tmp_path, **options).scores.index) == ["mlp"]
