import pandas as pd
import pytest
from commands import command, succeeded
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import TargetEncoder
from toy_contests import TASKS, linear_model, targets_in, task_rows, toy_rows, write_task

import foldwise

PLAIN = {"model": "logistic", "features": "plain", "folds": 2, "target": "label", "metric": "auc"}


class Memoriser:
    """Gives a row the first target of the training rows with the same size and town."""

    def fit(self, X, y):
        first = pd.DataFrame(y).iloc[:, 0]
        self.known = dict(zip(zip(X["size"], X["town"], strict=True), first, strict=True))
        self.usual = first.mean()

    def transform(self, X):
        keys = zip(X["size"], X["town"], strict=True)
        return X.assign(recalled=[self.known.get(key, self.usual) for key in keys])


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.usefixtures("no_report")
def test_a_transform_that_memorises_labels_cannot_inflate_the_score(task, tmp_path):
    rows = task_rows(task, 200)
    rows[targets_in(rows)] = (
        rows[targets_in(rows)].sample(frac=1, random_state=0).set_axis(rows.index)
    )
    contest = write_task(tmp_path / "contest", task, rows)
    honest, memorising = (
        foldwise.submit(
            contest, tmp_path, model=linear_model(task), transform=transform, penalty=[10, 1, 0.1]
        )
        for transform in (None, Memoriser)
    )
    assert memorising.scores.iloc[0, -1] > 0.97 * honest.scores.iloc[0, -1]
    assert "recalled" in (tmp_path / "weights.csv").read_text()
    assert len(memorising.entry) == 40


def test_a_function_in_the_working_folder_sees_the_files_own_names_and_values(own_code, tmp_path):
    own_code(
        "def features(df):\n"
        "    assert 'label' not in df\n"
        "    df['sign'] = df['size'] * df['colour'].map({'red': 1, 'green': -1, 'blue': 0})\n"
        "    return df\n"
    )
    train, test = (
        toy_rows(seed=seed)
        .query("colour != 'blue'")
        .eval("label = (size > 0) == (colour == 'red')")
        for seed in (0, 1)
    )
    test.drop(columns="label").to_csv("test.csv", index=False)
    train.to_csv("train.csv", index=False)
    words = ["--model=logistic", "--features=plain", "--folds=2", "--transform", "mine:features"]
    assert "No model.npz" in succeeded("submit", ".", *words).stderr
    assert (pd.read_csv("submission/submission.csv")["label"] == test["label"].array).mean() > 0.75
    assert "--transform mine:features" in (tmp_path / "submission" / "report.json").read_text()


@pytest.mark.usefixtures("no_report")
def test_scikit_learns_transformers_work_and_are_left_unfitted(tmp_path):
    step = make_column_transformer((TargetEncoder(), ["colour"]), ("passthrough", ["size"]))
    assert foldwise.submit(toy_rows(), tmp_path, transform=step, **PLAIN).cv_score > 0.85
    assert not hasattr(step, "transformers_")


@pytest.mark.usefixtures("no_report")
def test_rows_that_were_sorted_are_put_back(tmp_path):
    same, sorted_ = (
        foldwise.submit(toy_rows(), tmp_path, transform=transform, **PLAIN).cv_score
        for transform in (lambda df: df, lambda df: df.sort_values("size"))
    )
    assert same == sorted_ > 0.8


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("df.dropna()", 2, "Keep every row"),
        ("None", 2, "must return a DataFrame"),
        ("df.sort_values('size').reset_index(drop=True)", 2, "order of the rows"),
        ("df.merge(df.groupby('town')['size'].max(), 'outer', 'town')", 2, "order of the rows"),
        ("df.assign(**{f'n{df.iloc[0, -1]}': df['size'] ** 2})", 2, "same columns"),
        ("df['absent']", 1, "KeyError: 'absent'"),
        ("df[", 2, "SyntaxError"),
    ],
)
def test_a_faulty_transform_is_explained(body, status, message, own_code, tmp_path):
    own_code(f"def features(df): return {body}\n")
    contest = write_task(tmp_path / "contest", "yes/no")
    result = command("submit", contest, "--model=logistic", "--transform=mine:features")
    assert result.exit_code == status and message in result.stderr
