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
from sklearn import metrics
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
        ("id,label,Usage/0,0,A/1,1,B", "accuracy", "line 2, column 'Usage'"),
        ("id,label/0,0/0,1", "accuracy", "line 3: the id '0'"),
        ("id,label/0,0/1,/2,1", "accuracy", "line 3, column 'label'"),
        ("id,Usage/0,Public", "accuracy", "needs an id and an answer"),
        ("id,x,kind/0,5,0/1,6,1", "accuracy", "--target"),
        ("id,label,Usage/0,0,Public/1,1,Private", "auc", "all of one class"),
        ("id,label,Usage/0,0,Ignored/1,1,Ignored", "accuracy", "every row is Ignored"),
    ],
)
def test_a_bad_solution_is_named(text, metric, message):
    Path("solution.csv").write_text(text.replace("/", "\n"))
    with pytest.raises(foldwise.InputError, match=message):
        foldwise.score(entry(), "solution.csv", metric)


def table(**columns):
    return pd.DataFrame({"id": range(ROWS), **columns})


def test_amounts_grades_and_several_targets_score_as_in_scikit_learn():
    rng = np.random.default_rng(0)
    y, guess = rng.lognormal(size=(2, ROWS, 2))
    grades, graded = rng.integers(8, 12, size=(2, ROWS))
    yes, p = (y > 1).astype(int), guess / (1 + guess)
    kappa = metrics.cohen_kappa_score(grades, graded, weights="quadratic")
    for metric, truth, answers, expected in [
        ("rmsle", y, guess, metrics.root_mean_squared_log_error(y, guess)),
        ("median-ae", y[:, :1], guess[:, :1], metrics.median_absolute_error(y[:, 0], guess[:, 0])),
        ("kappa", grades[:, None], graded[:, None], kappa),
        ("auc", yes, p, roc_auc_score(yes, p)),
        ("f1", yes, (p > 0.4) * 1, metrics.f1_score(yes, p > 0.4, average="macro")),
    ]:
        names = ["a", "b"][: truth.shape[1]]
        answer_key, mine = (table(**dict(zip(names, v.T, strict=True))) for v in (truth, answers))
        for target in [names, None]:
            (standing,) = foldwise.score(mine[::-1], answer_key, metric, target=target)
            assert standing.low < standing.private == pytest.approx(expected)


def test_a_ranking_earns_one_over_the_right_labels_place():
    answers = table(y=np.resize(["a", "b", "c", "d"], ROWS))
    mine = table(y=np.resize(["a b c", "a b", "a b c", "a b c d"], ROWS))
    assert foldwise.score(mine, answers, "map@3")[0].private == pytest.approx(11 / 24)


def test_a_weight_column_weights_the_score():
    answers, mine = table(y=Y * 1.0, w=1 + 2 * Y), table(y=0.0)
    assert foldwise.score(mine, answers, "mae", weight="w")[0].private == 0.75


def test_whole_numbers_that_may_be_amounts_need_a_metric():
    answers = table(y=np.arange(ROWS) ** 2 // 999)
    with pytest.raises(foldwise.InputError, match="--metric"):
        foldwise.score(answers, answers)


def test_an_own_metric_runs_only_when_the_command_names_it(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("misses.py").write_text("def count(truth, labels):\n    return (truth != labels).sum()")
    Path("contest.toml").write_text('metric = "misses:count"')
    with pytest.raises(foldwise.InputError, match="--metric"):
        foldwise.score(entry(), "solution.csv")
    assert "misses" not in sys.modules
    Path("contest.toml").unlink()
    board = foldwise.score([entry(0, 30), entry(9, 2)], "solution.csv", "misses:count")
    assert [(one.public, one.private) for one in board] == [(9, 2), (0, 30)]


def test_labels_that_differ_by_case_are_not_one_answer():
    labels = np.resize(["a", "A", "b", "B"], ROWS)
    table(label=labels).to_csv("solution.csv", index=False)
    merged = table(label=np.char.lower(labels))
    with pytest.raises(foldwise.InputError, match="--categorical"):
        foldwise.score(merged, "solution.csv")
    assert foldwise.score(merged, "solution.csv", categorical="label")[0].private == 0.5


def test_a_grade_that_only_training_has_keeps_its_place():
    grades, mine = np.resize([3, 5, 6], ROWS), np.resize([4, 5, 6, 3], ROWS)
    table(y=grades).to_csv("solution.csv", index=False)
    table(x=Y, y=mine).to_csv("train.csv", index=False)
    table(x=Y).to_csv("test.csv", index=False)
    expected = metrics.cohen_kappa_score(grades, mine, weights="quadratic")
    (standing,) = foldwise.score(table(y=mine), "solution.csv", "kappa")
    assert standing.private == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{y} 3:1 7:{x}"),
        ("x,z,label\n", "{x},0.5,{y}"),
        ("id,x,usage,label\n", "{n},{x},heavy,{y}"),
        ("", "{x},0.5,{y}"),
        ("", "{y}"),
    ],
)
def test_a_labelled_test_file_is_a_solution(header, row):
    rows = [row.format(n=n, x=n % 7, y=("-1", "+1")[y]) for n, y in enumerate(Y)]
    Path("answers.t").write_text(header + "\n".join(rows))
    mine = entry(10, 30).replace({"label": {0: -1}})
    assert foldwise.score(mine, "answers.t")[0].private == 0.9


def test_indicator_is_the_older_name_of_usage(solution):
    (standing,) = foldwise.score(entry(10, 30), solution.rename(columns={"Usage": "Indicator"}))
    assert (standing.public, standing.private) == (0.95, 0.85)


@pytest.mark.parametrize("form", [[], ["--csv"], ["--json"]])
def test_a_chinese_name_survives_a_narrow_code_page(form):
    entry(save="第三组.csv")
    line = [sys.executable, "-m", "foldwise", "score", "第三组.csv", "--solution", "solution.csv"]
    output = subprocess.check_output(
        [*line, *form], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    if form == ["--csv"]:
        assert pd.read_csv(io.BytesIO(output))["entry"].tolist() == ["第三组.csv"]
    else:
        assert rb"\u7b2c\u4e09\u7ec4.csv" in output


def test_the_leaderboard_imports_no_model():
    script = "import sys, foldwise.leaderboard.upload; print(*sys.modules)"
    assert "foldwise.models" not in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )
