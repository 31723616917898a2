import sys

import numpy as np
import pandas as pd
import pytest
from commands import command
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from toy_contests import toy_rows, write_contest

import foldwise
from foldwise.errors import RunError
from foldwise.models.generative import GaussianGenerative


class ClassShares:
    """The least that an estimator can be."""

    def fit(self, X, y):
        print("chatter")
        self.shares = np.bincount(y) / len(y)

    def predict_proba(self, X):
        return np.tile(self.shares, (len(X), 1))


class FailsToPredict(ClassShares):
    def predict_proba(self, X):
        raise ValueError("no predictions today")


class PredictsOneColumn(ClassShares):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, 1]


class PredictsNaN(ClassShares):
    def predict_proba(self, X):
        return super().predict_proba(X) * np.nan


@pytest.fixture
def submit(tmp_path):
    contest = write_contest(tmp_path / "contest")
    options = {"folds": 2, "metric": "logloss"}
    return lambda *models: foldwise.submit(contest, tmp_path, model=models, **options)


def test_it_cannot_be_saved_but_its_entry_is_written(submit, tmp_path, capsys):
    submit("generative")
    assert (tmp_path / "model.npz").exists()
    result = submit("sklearn.linear_model:LogisticRegression")
    assert "cannot be saved" in capsys.readouterr().err
    assert not (tmp_path / "model.npz").exists()
    assert len(pd.read_csv(result.entry_path)) == 80
    assert result.cv_score < 0.55


def test_objects_and_classes_join_the_folds_and_the_blend(submit, capsys):
    own, trees = LogisticRegression(), HistGradientBoostingClassifier(max_iter=10)
    result = submit("generative", own, LogisticRegression(C=0.01), trees, ClassShares)
    assert set(result.scores.index) == {
        "generative",
        "LogisticRegression",
        "LogisticRegression-2",
        "HistGradientBoostingClassifier",
        "ClassShares",
        "blend",
    }
    assert result.scores["logloss"]["ClassShares"] == pytest.approx(np.log(2))
    assert result.scores.index[-1] == "ClassShares"
    assert not hasattr(own, "coef_")
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("error::FutureWarning")
def test_scikit_learn_is_given_nothing_to_warn_about(submit):
    assert submit(LogisticRegression()).chosen == "LogisticRegression"


def test_an_unseeded_estimator_is_given_the_runs_seed(submit):
    first, second = (submit(RandomForestClassifier(5)).entry for _ in range(2))
    assert first.equals(second)


def test_one_of_our_own_estimators_can_still_be_saved(submit):
    assert (submit(GaussianGenerative(shrinkage=0.2)).folder / "model.npz").exists()


@pytest.mark.parametrize("broken", [FailsToPredict, PredictsOneColumn, PredictsNaN])
def test_a_broken_estimator_is_named(broken, submit):
    with pytest.raises(RunError, match=broken.__name__):
        submit("generative", broken)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("forest", "Choose from logistic"),
        ("sklearn.svm:Absent", "Name an installed class"),
        ("sklearn.svm:LinearSVC", "predict_proba"),
    ],
)
def test_an_unusable_model_is_explained(model, message, tmp_path):
    result = command("submit", write_contest(tmp_path), "--out", tmp_path / "out", "--model", model)
    assert result.exit_code == 2
    assert message in result.stderr


def test_contest_toml_cannot_import_code(tmp_path, monkeypatch):
    folder = write_contest(tmp_path / "contest", toy_rows(20))
    (folder / "planted.py").write_text("class Model: ...\n")
    (folder / "contest.toml").write_text('model = ["planted:Model"]\n')
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(foldwise.InputError, match="only be named with --model"):
        foldwise.submit(folder, tmp_path / "out")
    assert "planted" not in sys.modules
