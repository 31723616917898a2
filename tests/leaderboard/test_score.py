import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import log_loss, roc_auc_score

import foldwise
from foldwise.cli import main

ROWS = 400
Y = np.arange(ROWS) % 2
USAGE = np.repeat(["Public", "Private"], ROWS // 2)


@pytest.fixture(autouse=True)
def solution(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"id": range(ROWS), "label": Y, "Usage": USAGE})
    table.to_csv("solution.csv", index=False)
    return table


def entry(public_errors=0, private_errors=0, save=None):
    labels = Y.copy()
    labels[:public_errors] ^= 1
    labels[ROWS - private_errors :] ^= 1
    table = pd.DataFrame({"id": range(ROWS), "label": labels}).sample(frac=1, random_state=0)
    if save:
        Path(save).parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(save, index=False)
    return table


def score(*arguments):
    return CliRunner().invoke(main, ["score", "--solution", "solution.csv", "--", *arguments])


def score_as(form, *entries):
    return CliRunner().invoke(main, ["score", "--solution", "solution.csv", form, "--", *entries])


def test_ranks_changes_intervals_and_noise():
    entries = {"overfit": entry(0, 60), "steady": entry(20, 20), "close": entry(10, 21)}
    steady, close, overfit = foldwise.score(entries, "solution.csv")
    assert [s.entry for s in (steady, close, overfit)] == ["steady", "close", "overfit"]
    assert (overfit.public, overfit.private) == (1.0, 0.7)
    assert [s.change for s in (steady, close, overfit)] == [2, 0, -2]
    assert (steady.low, steady.high) == pytest.approx((0.858, 0.942), abs=0.01)
    assert close.within_noise_of_best and close.within_noise_of_above
    assert overfit.within_noise_of_above is False


def test_ties_go_to_the_earlier_entry():
    for age, name in enumerate(["class/a.csv", "class/b/entry.csv"]):
        entry(save=name)
        os.utime(name, (1000 - age, 1000 - age))
    assert foldwise.score("class", "solution.csv")[0].entry == str(Path("class/b/entry.csv"))
    assert foldwise.score(["class/a.csv", "class/b"], "solution.csv")[0].entry.endswith("a.csv")


def test_an_invalid_entry_is_listed_and_the_rest_are_ranked():
    entry(10, 30, save="class/good.csv")
    Path("class/bad.csv").write_text("id, label\n" + "".join(f"{n}, [0]\n" for n in range(ROWS)))
    Path("class/notes.pdf").write_text("")
    result = score("class")
    assert result.exit_code == 2
    assert "0.95000  0.85000" in result.stdout
    assert "bad.csv, line 2" in result.stdout and "notes.pdf" in result.stderr
    good, bad = json.loads(score_as("--json", "class").stdout)
    assert (good["public"], good["private"], bad["private"]) == (0.95, 0.85, None)


@pytest.mark.parametrize("separator", [", ", ";", "\t"])
def test_an_entry_saved_another_way_scores_the_same_with_a_note(separator):
    Path("mine.csv").write_text(entry(10, 30).to_csv(index=False).replace(",", separator))
    (standing,) = foldwise.score("mine.csv", "solution.csv")
    assert (standing.public, standing.private) == (0.95, 0.85)
    assert "refuse" in standing.warnings[0]


def test_another_encoding_takes_an_option():
    entry().to_csv("mine.csv", index=False, encoding="utf-16")
    assert "--entry-encoding" in score("mine.csv").stderr
    assert foldwise.score("mine.csv", "solution.csv", entry_encoding="utf-16")[0].private == 1


def test_baselines_are_lines_in_the_table_for_their_own_metric_only():
    Path("contest.toml").write_text('metric = "f1"\n[baselines]\nstrong = 0.95\nsimple = 0.5\n')
    entry(20, 20, save="mine.csv")
    text = score("mine.csv").stdout
    assert text.index("F1") < text.index("strong") < text.index("mine.csv") < text.index("simple")
    assert foldwise.score("mine.csv", "solution.csv", "accuracy").baselines == {}


def test_names_stay_text_in_a_spreadsheet_and_a_terminal():
    names = ["=1+1.csv", "red\x1b[31m.csv"]
    for name in names:
        entry(save=name)
    rows = list(csv.DictReader(io.StringIO(score_as("--csv", *names).stdout)))
    assert (rows[0]["entry"], rows[0]["private"]) == ("'=1+1.csv", "1.0")
    assert r"red\x1b[31m.csv" in score(*names).stdout


def test_without_usage_every_row_counts(solution):
    (standing,) = board = foldwise.score(entry(10, 30), solution[["label", "id"]])
    assert (standing.public, standing.private, board.divided) == (0.9, 0.9, False)


def test_ignored_rows_are_required_but_not_scored(solution):
    solution = solution.astype(str)
    solution.loc[:9, ["label", "Usage"]] = ["", "Ignored"]
    assert foldwise.score(entry(10, 30), solution)[0].public == 1
    assert "missing" in foldwise.score(entry().drop(0), solution)[0].errors[0]


def test_probabilities_are_of_the_positive_class(solution):
    solution["label"] = np.where(Y, "cat", "dog")
    p = np.random.default_rng(0).random(ROWS) * 0.7 + Y * 0.3
    mine = pd.DataFrame({"id": range(ROWS), "label": p})
    with pytest.raises(foldwise.InputError, match="--positive"):
        foldwise.score(mine, solution, "auc")
    (standing,) = foldwise.score(mine, solution, "auc", positive="cat")
    assert standing.private == pytest.approx(roc_auc_score(Y[200:], p[200:]))


@pytest.mark.parametrize("one_hot", [False, True])
def test_many_classes_by_log_loss_with_the_lowest_first(solution, one_hot):
    y, names = np.arange(ROWS) % 3, ["a", "b", "c"]
    solution["label"] = np.array(names)[y]
    if one_hot:
        solution[names] = np.eye(3)[y]
        del solution["label"]
    good = np.random.default_rng(0).dirichlet(np.ones(3), ROWS) + np.eye(3)[y]
    tables = [pd.DataFrame(p, columns=names).rename_axis("id") for p in (good[:, ::-1], good)]
    board = foldwise.score([table[["c", "a", "b"]] for table in tables], solution, "logloss")
    assert board[0].entry == "entry 2"
    assert board[0].public == pytest.approx(log_loss(y[:200], good[:200] / 2))


def test_a_class_that_only_training_has_is_wrong_but_valid():
    mine = entry()
    mine.loc[0, "label"] = 2
    assert "unknown label" in foldwise.score(mine, "solution.csv")[0].errors[0]
    pd.DataFrame({"x": np.arange(30) % 7, "label": np.arange(30) % 3}).to_csv(
        "train.csv", index=False
    )
    pd.DataFrame({"id": range(ROWS), "x": Y}).to_csv("test.csv", index=False)
    assert foldwise.score(mine, "solution.csv")[0].public == 0.995


@pytest.mark.parametrize(
    ("text", "metric", "message"),
    [
        ("id,label,Usage/0,0,Public/1,1,Pubic", "accuracy", "line 3, column 'Usage'"),
        ("id,label/0,0/0,1", "accuracy", "line 3: the id '0'"),
        ("id,label/0,0/1,/2,1", "accuracy", "line 3, column 'label'"),
        ("id,Usage/0,Public", "accuracy", "needs an id and an answer"),
        ("id,x,label/0,5,0/1,6,1", "accuracy", "--target"),
        ("id,label,Usage/0,0,Public/1,1,Private", "auc", "all of one class"),
        ("id,label,Usage/0,0,Ignored/1,1,Ignored", "accuracy", "every row is Ignored"),
    ],
)
def test_a_bad_solution_is_named(text, metric, message):
    Path("solution.csv").write_text(text.replace("/", "\n"))
    with pytest.raises(foldwise.InputError, match=message):
        foldwise.score(entry(), "solution.csv", metric)


def test_the_leaderboard_imports_no_model():
    script = "import sys, foldwise.leaderboard.upload; print(*sys.modules)"
    assert "foldwise.models" not in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )
