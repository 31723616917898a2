"""weights.csv, worked by hand from the test file as the manual says."""

import re

import numpy as np
import pandas as pd
import pytest
from commands import succeeded
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from toy_contests import task_rows, write_task

import foldwise

pytestmark = pytest.mark.usefixtures("no_report")

LINKS = {
    "yes/no": expit,
    "several yes/no": expit,
    "classes": lambda scores: softmax(scores, axis=1),
    "amounts": np.expm1,
    "several amounts": lambda scores: scores,
}


def feature(name, rows):
    if name == "(intercept)":
        return pd.Series(1.0, rows.index)
    if " & " in name:
        return (
            np.prod([feature(part, rows) for part in name.split(" & ")], axis=0)
            + 0.0 * rows["size"]
        )
    column, _, rule = name.partition(" ")
    cells = rows[column]
    if ramp := re.fullmatch(r"from (\S+) to (\S+)", rule):
        low, high = map(float, ramp.groups())
        return ((cells - low) / (high - low)).clip(0, 1)
    if rule in ("is missing", "is given"):
        return cells.isna() == (rule == "is missing")
    if rule.startswith("= "):
        return cells == (float(rule[2:]) if cells.dtype.kind in "if" else rule[2:])
    if rule:
        above, below = (re.search(f"{sign} (\\S+)", rule) for sign in ">≤")
        return cells.between(
            float(above[1]) if above else -np.inf, float(below[1]) if below else np.inf, "right"
        )
    return cells


@pytest.mark.parametrize(
    ("task", "model", "features"),
    [
        ("yes/no", "logistic", "plain"),
        ("yes/no", "logistic", "rich"),
        ("yes/no", "svm", "rich"),
        ("classes", "generative", "plain"),
        ("several yes/no", "logistic", "plain"),
        ("amounts", "linear", "rich"),
        ("several amounts", "linear", "plain"),
    ],
)
def test_the_weights_reproduce_the_predictions(task, model, features, tmp_path):
    rows = task_rows(task).drop(columns="town")
    rows["colour"] = rows["colour"].mask(rows.index % 2 == 0, "red")  # most rows have one level
    test = rows.drop(columns=["label", "other"], errors="ignore")
    contest = write_task(tmp_path / "contest", task, rows)
    foldwise.submit(contest, tmp_path, test=test, model=model, features=features)
    weights = pd.read_csv(tmp_path / "weights.csv")
    X = np.column_stack(
        [
            feature(one.feature, test).astype(float).fillna(one.if_blank)
            for one in weights.itertuples()
        ]
    )
    by_hand = LINKS[task](X @ weights.filter(like="weight").to_numpy())
    kept = pd.read_csv(tmp_path / "predictions.csv", index_col="id")
    assert by_hand == pytest.approx(kept.to_numpy(), abs=1e-3)


def test_no_penalty_gives_the_maximum_likelihood_weights(tmp_path):
    rows = task_rows("yes/no")[["id", "size", "amount", "label"]]
    contest = write_task(tmp_path / "contest", "yes/no", rows)
    succeeded("submit", contest, "--out", tmp_path, "--model=logistic", "--penalty", "0")
    peer = LogisticRegression(C=1e12, tol=1e-9).fit(rows[["size", "amount"]], rows["label"])
    weights = pd.read_csv(tmp_path / "weights.csv", index_col="feature")["weight"].to_dict()
    expected = zip(
        ["(intercept)", "size", "amount"], [*peer.intercept_, *peer.coef_[0]], strict=True
    )
    assert weights == pytest.approx(dict(expected), rel=0.01)


def test_a_name_like_a_formula_stays_text(tmp_path):
    rows = task_rows("yes/no").rename(columns={"size": "=1+1"})
    foldwise.submit(rows, tmp_path, target="label", model="logistic", features="plain", folds=2)
    assert "'=1+1" in pd.read_csv(tmp_path / "weights.csv")["feature"].tolist()
