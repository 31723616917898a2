import numpy as np
import pandas as pd
import pytest
from commands import succeeded
from toy_contests import TASKS, linear_model, targets_in, task_rows, toy_rows, write_task

import foldwise
from foldwise.contest.config import resolve_settings
from foldwise.contest.load import load_contest
from foldwise.pipeline import study_of

pytestmark = pytest.mark.usefixtures("no_report")

NOISE = toy_rows(400).assign(label=np.random.default_rng(5).integers(2, size=400))
MEMORISER = {"model": "sklearn.tree:DecisionTreeClassifier", "target": "label", "folds": 3}


@pytest.mark.parametrize("task", TASKS)
def test_extra_rows_help_and_are_never_scored(task, tmp_path):
    contest = write_task(tmp_path / "contest", task, task_rows(task, 40))
    (contest / "contest.toml").write_text((contest / "contest.toml").read_text() + 'drop = "town"')
    task_rows(task, 300, seed=2).drop(columns="id").to_csv(tmp_path / "more.csv", index=False)
    alone = foldwise.submit(contest, tmp_path, model=linear_model(task), penalty=0.1)
    helped = foldwise.submit(
        contest, tmp_path, model=linear_model(task), penalty=0.1, extra=tmp_path / "more.csv"
    )
    before, after = (pd.read_csv(one.folder / "oof.csv", dtype=str) for one in (alone, helped))
    assert after[["id", "fold"]].equals(before[["id", "fold"]])
    assert helped.scores.iloc[0, -1] < alone.scores.iloc[0, -1]


COPIES = {
    "exact": NOISE,
    "without ids": NOISE.drop(columns="id"),
    "with other rows' ids": NOISE.assign(id=NOISE["id"].to_numpy()[::-1]),
    "without a column": NOISE.drop(columns=["town", "amount"]),
    "in single precision": NOISE.astype({"size": "float32"}),
    "in another case and order": NOISE.assign(colour=NOISE["colour"].str.upper()).iloc[::-1, ::-1],
}


@pytest.mark.parametrize("extra", COPIES.values(), ids=COPIES)
def test_copies_of_the_training_rows_cannot_inflate_the_score(extra, tmp_path):
    assert foldwise.submit(NOISE, tmp_path, extra=extra, **MEMORISER).cv_score < 0.57


def test_the_same_copies_appended_to_the_training_rows_would(tmp_path):
    doubled = pd.concat([NOISE, NOISE]).drop(columns="id")
    assert foldwise.submit(doubled, tmp_path, **MEMORISER).cv_score > 0.65


def test_minus_one_in_the_fold_column_marks_extra_rows(tmp_path):
    parts = [NOISE.assign(k=np.arange(400) % 3), NOISE.assign(k=-1, id=NOISE["id"] + "b")]
    options = MEMORISER | {"fold_column": "k", "folds": None}
    assert foldwise.submit(pd.concat(parts), tmp_path, **options).cv_score < 0.57
    oof = pd.read_csv(tmp_path / "oof.csv", dtype={"id": str})
    assert oof["id"].equals(NOISE["id"]) and set(oof["fold"]) == {1, 2, 3}


@pytest.mark.parametrize("option", ["group", "time"])
def test_extra_rows_keep_out_of_a_folds_groups_and_its_future(option):
    key = np.arange(240) % 12
    train, extra = (toy_rows(seed=seed).assign(key=key) for seed in (0, 1))
    settings = resolve_settings(train, {"target": "label", "folds": 3, option: "key"})
    keys = np.tile(key, 2)
    for split in study_of(load_contest(train, settings, {"extra": extra})).splits:
        own, added = split.training[split.training < 240], split.training[split.training >= 240]
        assert set(keys[added]) == set(keys[own])
        assert split.validation.max() < 240


def test_side_tables_cannot_inflate_the_score_nor_disguise_a_copy(tmp_path):
    contest = write_task(tmp_path / "contest", "yes/no", NOISE)
    ids = [*NOISE["id"], *task_rows("yes/no", 40, seed=1)["id"]]
    rng = np.random.default_rng(0)
    events = pd.DataFrame({"id": [*ids, *rng.choice(ids, 600)], "volume": rng.random(1040)})
    events.assign(kind=rng.choice(list("abc"), 1040)).to_csv(contest / "events.csv", index=False)
    outcomes = NOISE[["id"]].assign(outcome=np.array(["well", "ill"])[NOISE["label"]])
    outcomes.to_csv(contest / "outcomes.csv", index=False)
    NOISE.drop(columns="id").to_csv(tmp_path / "copy.csv", index=False)
    words = [
        "submit",
        contest,
        "--out",
        tmp_path,
        "--metric=accuracy",
        "--model",
        MEMORISER["model"],
    ]
    assert "events.csv" in succeeded(*words, "--extra", tmp_path / "copy.csv").stderr
    oof = pd.read_csv(tmp_path / "oof.csv")
    assert (oof["label"] == oof["answer"]).mean() < 0.57


def test_a_fold_without_weight_is_explained(tmp_path):
    rows = NOISE.assign(k=np.arange(400) % 3, w=np.arange(400) % 3)
    with pytest.raises(foldwise.InputError, match="--weight is 0 for all the rows that fold 1"):
        foldwise.submit(rows, tmp_path, target="label", weight="w", fold_column="k")


@pytest.mark.parametrize("task", TASKS)
def test_weights_count_in_the_fit_and_in_the_score(task, tmp_path):
    rows, light = task_rows(task, 300), np.arange(300) >= 150
    targets = targets_in(rows)
    rows.loc[light, targets] = rows.loc[~light, targets].to_numpy()  # so these rows are noise
    contest = write_task(tmp_path / "contest", task, rows.assign(w=np.where(light, 1e-3, 1)))
    clean = write_task(tmp_path / "clean", task, rows[~light])
    weighted, unweighted, best = (
        foldwise.submit(
            folder, tmp_path, model=linear_model(task), penalty=0.1, **options
        ).scores.iloc[0]
        for folder, options in ((contest, {"weight": "w"}), (contest, {"drop": "w"}), (clean, {}))
    )
    assert ((weighted - best).abs() < (unweighted - best).abs() / 2).all()
