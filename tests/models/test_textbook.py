"""The textbook scripts, as programs and as references for the library."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models.samples import problem

from foldwise.models import GaussianGenerative, LogisticRegression

FOLDER = Path(__file__).parents[2] / "scripts" / "textbook"
both_scripts = pytest.mark.parametrize("name", ["logistic.py", "generative.py"])


def run(name, folder, X, y):
    pd.DataFrame(X[:400]).to_csv(folder / "X_train", index_label="id")
    pd.DataFrame({"label": y[:400]}).to_csv(folder / "Y_train", index_label="id")
    pd.DataFrame(X)[400:].to_csv(folder / "X_test", index_label="id")
    words = [sys.executable, FOLDER / name, "X_train", "Y_train", "X_test", "out.csv"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def test_the_library_finds_the_textbook_logistic_weights():
    X, y = problem(rows=512)
    w, b = runpy.run_path(FOLDER / "logistic.py")["train"](X, y, 0.1, epochs=300)
    model = LogisticRegression(penalty=0.1).fit(X, y)
    assert [*model.coef_[0], *model.intercept_] == pytest.approx([*w, b], abs=0.003)


def test_the_library_finds_the_textbook_closed_form_with_a_singular_covariance():
    X, y = problem()
    X = np.hstack([X, np.eye(3)[np.arange(len(y)) % 3]])
    w, b = runpy.run_path(FOLDER / "generative.py")["train"](X, y)
    model = GaussianGenerative(calibrate=False).fit(X, y)
    assert model.decision_function(X) == pytest.approx(X @ w + b, abs=1e-8)


@both_scripts
def test_a_script_goes_from_the_files_to_an_entry(name, tmp_path):
    X, y = problem(rows=600)
    X = np.column_stack([X * np.geomspace(1, 1e4, 6) + 50, np.ones(600)])
    assert run(name, tmp_path, X, y).stderr == ""
    entry = pd.read_csv(tmp_path / "out.csv")
    assert entry["id"].tolist() == list(range(400, 600))
    expected = GaussianGenerative().fit(X[:400], y[:400]).predict(X[400:])
    assert (entry["label"] == expected).mean() > 0.9


@both_scripts
def test_a_script_refuses_other_labels(name, tmp_path):
    X, y = problem(rows=600)
    assert "label of 0 or 1" in run(name, tmp_path, X, 2 * y - 1).stderr
    assert not (tmp_path / "out.csv").exists()


@both_scripts
def test_a_script_is_short_and_stands_alone(name):
    lines = (FOLDER / name).read_text().splitlines()
    imported = {line.split()[1] for line in lines if line.startswith(("import ", "from "))}
    assert len(lines) <= 100 and imported == {"sys", "numpy", "pandas"}
