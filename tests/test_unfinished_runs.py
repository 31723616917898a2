"""Runs that fail, are interrupted or meet their time limit."""

import signal
import subprocess
import sys
from concurrent.futures import as_completed

import pytest
from commands import QUICK, command
from toy_contests import write_contest

import foldwise
from foldwise import pipeline
from foldwise.errors import RunError
from foldwise.training import jobs


@pytest.fixture
def contest(tmp_path):
    return write_contest(tmp_path / "contest")


def published(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("stage", "error", "status", "message"),
    [
        ("load_contest", foldwise.InputError("ragged row"), 2, "ragged row"),
        ("cross_validate", KeyboardInterrupt(), 130, "Interrupted"),
        ("cross_validate", MemoryError(), 1, "out of memory"),
        ("write_report", OSError("No space left"), 1, "No space left"),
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

    monkeypatch.setattr(pipeline, stage, fail)
    result = command(*words, "--metric", "auc")
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr and "is the earlier entry" in result.stderr
    assert published(out) == earlier


def test_ctrl_c_ends_a_real_run(contest, tmp_path):
    (tmp_path / "submission.csv").write_text("earlier")
    words = ["submit", contest, "--out", tmp_path, "--model=generative", "--model=svm"]
    with subprocess.Popen(
        [sys.executable, "-m", "foldwise", *words, "--epochs=1000000"],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, which the tests may be, ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            next(line for line in process.stderr if line.startswith("generative:"))
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "is the earlier entry" in message and "Traceback" not in message
    assert (tmp_path / "submission.csv").read_text() == "earlier"


def test_the_entry_is_never_copied_over_an_input(contest, tmp_path):
    before = published(contest)
    result = command("submit", contest, "--out", tmp_path, "--entry", contest / "test.csv")
    assert result.exit_code == 2
    assert published(contest) == before


def test_a_time_limit_keeps_the_best_of_what_finished(contest, tmp_path, monkeypatch):
    def time_is_up_after_one_model(futures, timeout):
        if timeout is None:
            yield from as_completed(futures)
        else:
            yield from list(futures)[:3]  # two folds and the refit
            raise TimeoutError

    monkeypatch.setattr(jobs, "as_completed", time_is_up_after_one_model)
    options = {"folds": 2, "metric": "logloss"}
    cut = foldwise.submit(contest, tmp_path, model=["logistic", "mlp"], time_limit=1e4, **options)
    assert (cut.chosen, cut.unfinished) == ("logistic", ["mlp"])
    assert "time limit came before mlp" in (tmp_path / "report.html").read_text()
    assert cut.entry.equals(foldwise.submit(contest, tmp_path, model="logistic", **options).entry)


def test_a_time_limit_that_nothing_can_meet_says_so(contest, tmp_path):
    with pytest.raises(RunError, match="Raise --time-limit"):
        foldwise.submit(contest, tmp_path, model="logistic", folds=100, time_limit=1e-9)
    assert not (tmp_path / "submission.csv").exists()
