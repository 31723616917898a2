"""`runs --compare`, on out-of-fold answers that are written by hand."""

import re
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from commands import command
from sklearn.metrics import cohen_kappa_score, f1_score, log_loss, roc_auc_score

from foldwise.contest.shape import EntryShape
from foldwise.runs.current_run import open_run

ROWS = 300
RANDOM = np.random.default_rng(0).random((ROWS, 3))
Y = np.arange(ROWS) % 2
WORDS = np.array(["no", "yes"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "submission"


@pytest.fixture
def record(folder):
    def add(note, columns, metric="accuracy", score=0.0, labels=("no", "yes"), rows=slice(None)):
        table = pd.DataFrame({"id": range(ROWS), "fold": 1, "label": WORDS[Y]} | columns)
        with open_run(folder) as run:
            table.dropna(axis=1).iloc[rows].to_csv(run.folder / "oof.csv", index=False)
            run.publish(
                contest="toy",
                metric=metric,
                chosen="trees",
                cv_score=score,
                scores={},
                settings={"note": note},
                seconds=1,
                shape=asdict(EntryShape("id", ["y"], list(labels), "label")),
            )

    return add


def wrong_in(rows):
    return {"answer": WORDS[Y ^ np.isin(np.arange(ROWS), rows)]}


def compare(*words):
    return command("runs", "--compare", *words)


def first_score(text):
    return float(text.splitlines()[1].split()[2])


def test_the_verdict_is_paired_and_goes_by_id(record):
    record("base", wrong_in(range(100)))
    record("fixed ten", wrong_in(range(90)), rows=slice(None, None, -1))
    record("other rows", wrong_in(range(200, 290)))
    text = compare("base", "fixed ten").stdout
    assert "+0.03333" in text and "second run is better" in text
    assert "second run is worse" in compare("fixed ten", "base").stdout
    assert "Luck could explain" in compare("base", "other rows").stdout
    assert re.search(r"Note .*\n.* base\n", command("runs").stdout)


def test_neither_repeats_nor_groups_count_as_more_rows(record):
    record("base", wrong_in(range(100)))
    record("repeated", wrong_in(range(98)), rows=np.tile(np.arange(ROWS), 10))
    record("grouped", wrong_in(range(90)) | {"unit": np.arange(ROWS) // 10, "fold": 2})
    assert "Luck could explain" in compare("base", "repeated").stdout
    text = compare("base", "grouped").stdout
    assert "Luck could explain" in text and "folds differ" in text


GRADES, GRADED = np.resize([9, 10, 11], ROWS), np.resize([9, 10, 11, 11], ROWS)
SHARES = RANDOM / RANDOM.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("metric", "columns", "labels", "expected"),
    [
        ("auc", {"answer": RANDOM[:, 0]}, WORDS, roc_auc_score(Y, RANDOM[:, 0])),
        ("mae", {"label": Y * 2.0, "answer": 0.0, "weight": 1 + 2 * Y}, [], 1.5),
        (
            "kappa",
            {"label": GRADES, "answer": GRADED},
            ["9", "10", "11"],
            cohen_kappa_score(GRADES, GRADED, weights="quadratic"),
        ),
        ("map@2", {"label": np.array(["'=a", "b"])[Y], "answer": "'=a b"}, ["=a", "b", "c"], 0.75),
        (
            "logloss",
            {"label": GRADES} | {f"answer:{9 + k}": SHARES[:, k] for k in range(3)},
            ["9", "10", "11"],
            log_loss(GRADES, SHARES),
        ),
        (
            "rmse",
            {"label": None, "label:a": 1.0, "label:b": 5.0, "answer:a": 0.0, "answer:b": 2.0},
            [],
            2,
        ),
    ],
)
def test_every_task_is_read_back(record, metric, columns, labels, expected):
    record("a", columns, metric, expected, labels)
    assert first_score(compare("a", "a").stdout) == pytest.approx(expected, abs=1e-5)


def test_an_old_run_is_judged_at_its_own_threshold_and_positive_class(record):
    p = 0.3 * (1 - Y) + 0.4 * RANDOM[:, 0]  # of "no", which the sample calls 1
    score = f1_score(1 - Y, p > 0.33)
    record("old", {"trees": p}, "f1", score, labels=["0", "1"])
    assert first_score(compare("old", "old").stdout) == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"metric": "f1"}, "--metric"),
        ({}, {"rows": slice(200)}, "different rows: 300 and 200"),
        ({"label": np.sort(WORDS[Y])}, {}, "different labels"),
        ({"weight": 1 + Y}, {}, "--weight"),
        ({"answer": None}, {}, "damaged"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(record, columns, options, message):
    record("a", wrong_in([]))
    record("b", wrong_in([]) | columns, **options)
    result = compare("a", "b")
    assert result.exit_code == 2 and message in result.stderr


def test_the_code_that_a_record_names_runs_only_when_asked(record, folder, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (folder.parent / "slips.py").write_text("def count(y, labels):\n    return (y != labels).sum()")
    record("a", wrong_in(range(40)), "slips:count")
    record("b", wrong_in(range(10)), "slips:count")
    assert "--metric" in compare("a", "b").stderr and "slips" not in sys.modules
    text = compare("a", "b", "--metric", "slips:count").stdout
    assert "-30.0" in text and "second run is better" in text
