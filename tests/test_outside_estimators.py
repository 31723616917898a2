import sys

import numpy as np
import pandas as pd
import pytest
from commands import command, refusal, succeeded
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from toy_contests import TASKS, linear_model, task_rows, toy_rows, write_contest, write_task

import foldwise
from foldwise.errors import RunError
from foldwise.models import GaussianGenerative

pytestmark = pytest.mark.usefixtures("no_report")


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
        ("woods", "Choose from"),
        ("sklearn.svm:Absent", "an installed module"),
        ("sklearn.svm:LinearSVC", "predict_proba"),
        ("foldwise.models:Ridge", "predict_proba"),
        ("a/b=sklearn.naive_bayes:GaussianNB", "only letters"),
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


BOOSTERS = {"lightgbm": "LGBM", "xgboost": "XGB", "catboost": "CatBoost"}
ODD_NAMES = {"size": 'size [cm], "net" {x}: <y>', "amount": "年龄 a", "colour": "年龄_a"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["yes/no", "classes", "amounts", "several amounts"])
@pytest.mark.parametrize("library", BOOSTERS)
def test_boosting_libraries_work_as_their_users_expect(library, task, tmp_path, capfd, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    rows = task_rows(task, 360).rename(columns=ODD_NAMES).assign(w=np.arange(360) % 3 + 1)
    rows["年龄_a"] = rows["年龄_a"].replace({"red": "红 [1]", "blue": None})
    targets = [name for name in ("label", "other") if name in rows]
    kind = "Regressor" if "amounts" in task else "Classifier"
    result = foldwise.submit(
        rows[:300],
        "out",
        test=rows[300:].drop(columns=[*targets, "w"]),
        model=[f"own={library}:{BOOSTERS[library]}{kind}", linear_model(task)],
        # Only early stopping could end a million rounds.
        set=["own.n_estimators=1000000", "own.early_stopping_rounds=3", "own.learning_rate=0.3"],
        target=targets,
        metric=TASKS[task],
        weight="w",
        folds=2,
        quiet=True,
    )
    own, linear = result.scores.iloc[:, -1][["own", linear_model(task)]]
    assert own < 1.8 * linear
    assert capfd.readouterr() == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_it_sees_names_and_categories_and_stops_on_its_own_folds_groups(tmp_path):
    seen = []

    class Watcher(ClassShares):
        def fit(self, X, y, eval_set):
            seen.append((X, eval_set[0][0]))
            super().fit(X, y)

    rows = toy_rows().assign(family=np.arange(240) // 4, mark=np.arange(240) // 4 * 37 % 61 + 0.5)
    foldwise.submit(rows, tmp_path, target="label", model=Watcher, group="family", folds=2)
    oof = pd.read_csv(tmp_path / "oof.csv")
    assert len(seen) == 2
    for X, stopping in seen:
        assert {"red", "green", "blue"} <= set(X["colour"].cat.categories)
        assert X["weight"].isna().any()
        assert len(stopping) and not set(X["mark"]) & set(stopping["mark"])
        assert oof["fold"][rows["mark"].isin([*X["mark"], *stopping["mark"]])].nunique() == 1


def test_a_pipeline_of_numbers_is_fitted_with_the_weights(tmp_path):
    rows = toy_rows().assign(w=lambda frame: 1 + 50 * frame["label"])
    model = make_pipeline(StandardScaler(with_mean=False), LogisticRegression(C=1e-4))
    options = {"target": "label", "metric": "logloss", "weight": "w", "folds": 2}
    foldwise.submit(rows, tmp_path, model=model, **options)
    assert pd.read_csv(tmp_path / "oof.csv")["Pipeline"].mean() > 0.9
    with pytest.raises(foldwise.InputError, match="sample_weight"):
        foldwise.submit(rows, tmp_path, model=KNeighborsClassifier, **options)


def test_a_class_in_the_working_folder_takes_settings(own_code, tmp_path):
    own_code(
        "from foldwise.models import Ridge\n"
        "class Constant(Ridge):\n"
        "    def predict(self, X): return [self.penalty] * X.shape[0]\n"
    )
    words = ["submit", write_task(tmp_path / "c", "medians"), "--model", "flat=mine:Constant"]
    succeeded(*words, "--set", "flat.penalty=2.5")
    assert set(pd.read_csv("submission/submission.csv")["label"]) == {2.5}
    assert "nothing" in refusal(*words, "--set", "flat.nothing=1")
    assert "regressor" in refusal(*words, "--model", "sklearn.naive_bayes:GaussianNB")
