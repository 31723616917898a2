"""The make targets and the course's scripts, in a copy of the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from toy_contests import toy_rows, write_contest

from foldwise.contest.derive import write_processed

ROOT = Path(__file__).parents[1]
ANSWERS = toy_rows(80, seed=1)


@pytest.fixture
def checkout(tmp_path):
    """Its .venv is the tests' own environment, marked as set up, so that make installs nothing."""
    root = tmp_path / "my checkout"
    shutil.copytree(ROOT / "scripts", root / "scripts", ignore=shutil.ignore_patterns("bench"))
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, root)
    (root / ".venv").mkdir()
    (root / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    for stamp in (".installed", ".kernels"):
        (root / ".venv" / stamp).touch()
    write_contest(root / "it's $my data", test=ANSWERS)
    return root


def shell(folder, *words, **variables):
    # Nothing is inherited from an outer make, and any attempt to set up fails at once.
    inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    environment = inherited | {"PYTHON": "false"} | variables
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)


def test_make_derives_submits_scores_and_lists(checkout):
    def make(*words):
        result = shell(checkout, "make", "-s", "DATA=it's $my data", "OUT=my out", *words)
        assert result.returncode == 0, result.stderr
        return result.stdout

    make("data")
    assert (checkout / "it's $my data" / "X_train").exists()
    assert "Chosen: generative" in make("ARGS=--model generative --form processed")
    entry = pd.read_csv(checkout / "my out" / "submission.csv")
    (scores,) = json.loads(make("score", "ARGS=--json"))
    assert scores["public"] == pytest.approx((entry["label"] == ANSWERS["label"])[::2].mean())
    assert "generative" in make("runs")


def test_make_help_lists_the_targets(checkout):
    listed = {line.split()[0] for line in shell(checkout, "make", "help").stdout.splitlines()}
    assert listed >= {"submit", "test", "score", "report", "data", "bench", "upload", "download"}


def test_make_fails_when_the_run_does(checkout):
    result = shell(checkout, "make", "report", "DATA=absent", "OUT=my out")
    assert result.returncode != 0
    assert "Error: absent" in result.stderr


@pytest.mark.parametrize(
    ("script", "models", "solver"),
    [
        ("hw2_logistic.sh", ["logistic"], "adagrad"),
        ("hw2_generative.sh", ["generative"], None),
        ("hw2_best.sh", [], None),
    ],
)
def test_course_scripts_take_relative_paths_from_their_own_folder(script, models, solver, checkout):
    write_processed(checkout / "it's $my data")
    names = ["train.csv", "test.csv", "X_train", "Y_train", "X_test"]
    paths = [*(f"../it's $my data/{name}" for name in names), "new folder/my entry.csv"]
    result = shell(checkout / "scripts", "bash", f"./{script}", *paths, FOLDWISE_OUT="../my out")
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    entry = pd.read_csv(checkout / "scripts" / paths[-1], dtype={"id": str})
    assert entry["id"].equals(ANSWERS["id"])
    assert (entry["label"] == ANSWERS["label"]).mean() > 0.75
    (record,) = (checkout / "my out").glob("runs/*/run.json")
    settings = json.loads(record.read_text())["settings"]
    assert (settings["model"], settings["solver"]) == (models, solver)


@pytest.mark.parametrize("count", [0, 4, 5])
def test_course_scripts_ask_for_six_paths(count, checkout):
    result = shell(checkout / "scripts", "bash", "./hw2_logistic.sh", *["path"] * count)
    assert result.returncode == 2
    assert "six paths" in result.stderr
