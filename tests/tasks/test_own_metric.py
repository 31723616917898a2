import numpy as np
import pandas as pd
import pytest
from commands import refusal, succeeded
from sklearn import metrics
from toy_contests import linear_model, task_rows, write_task

import foldwise


def test_a_function_in_the_working_folder_moves_the_threshold(own_code, tmp_path):
    own_code("def cost(y, labels): return (9 * (y > labels) + (y < labels)).mean()\n")
    contest = write_task(tmp_path / "contest", "yes/no", task_rows("yes/no", 500))
    result = succeeded("submit", contest, "--model=logistic", "--metric", "mine:cost")
    oof = pd.read_csv("submission/oof.csv")
    cost = (9 * (oof["label"] > oof["answer"]) + (oof["label"] < oof["answer"])).mean()
    assert f"{cost:.4f}" in result.stdout and "no report" not in result.stderr
    assert oof["answer"].mean() > 0.6


@pytest.mark.parametrize(
    ("task", "function", "built_in"),
    [
        ("yes/no", metrics.roc_auc_score, "auc"),
        ("labels", lambda y, labels: np.mean(y == labels), "accuracy"),
        ("amounts", metrics.root_mean_squared_error, "rmse"),
        ("several amounts", lambda y, p: 1 - np.mean((y - p) ** 2) / y.var(), "r2"),
    ],
)
def test_a_function_gives_the_built_in_metrics_run(task, function, built_in, tmp_path):
    contest = write_task(tmp_path / "contest", task)
    own, usual = (
        foldwise.submit(contest, tmp_path, model=linear_model(task), metric=metric, penalty=0.1)
        for metric in (function, built_in)
    )
    assert own.cv_score == pytest.approx(usual.cv_score)
    assert own.entry.equals(usual.entry) and own.report


def test_attributes_say_what_it_scores_and_it_gets_the_weights(tmp_path):
    def brier(y, p, sample_weight=None):
        return np.average((y - p) ** 2, weights=sample_weight)

    brier.wants = "probabilities"
    rows = task_rows("yes/no").assign(w=np.arange(160) % 5 + 1)
    contest = write_task(tmp_path / "contest", "yes/no", rows)
    result = foldwise.submit(contest, tmp_path, model="logistic", metric=brier, weight="w")
    oof = pd.read_csv(tmp_path / "oof.csv")
    assert result.cv_score == pytest.approx(brier(oof["label"], oof["logistic"], rows["w"]))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def other(y, p): ...", "AttributeError"),
        ("score = 3", "not a metric's name or a function"),
        ("def score(y, p): return 1", "higher_is_better"),
        ("def score(y, p): return p[:, 1]", "`wants`"),
        ("def score(y, p): ...\nscore.wants = 'ranks'", "must be one of"),
    ],
)
def test_a_faulty_metric_is_explained(code, message, own_code, tmp_path):
    own_code(code)
    assert message in refusal("submit", write_task(tmp_path, "yes/no"), "--metric=mine:score")
