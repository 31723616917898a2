"""Extra rows, weights, and the column that the folds go by."""

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError

TRAIN = pd.DataFrame(
    {"id": [1, 2, 3], "a": [5, 7, 6], "town": ["b", "d", "b"], "y": ["no", "yes", "no"]}
)


def test_extra_rows_come_last_and_may_lack_columns_or_add_levels(write, load):
    folder = write(train=TRAIN.to_csv(index=False), original="Y,town,id\nYES,c,1\nno,d,1\n")
    contest = load(folder, extra="original.csv")
    assert contest.is_extra.tolist() == [False] * 3 + [True] * 2
    assert (contest.y.tolist(), list(contest.train_ids)) == ([0, 1, 0, 1, 0], list("12311"))
    np.testing.assert_array_equal(contest.train.numbers[:, 0], [5, 7, 6, np.nan, np.nan])
    assert contest.train.columns.levels == [["b", "c", "d"]]
    assert contest.train.codes[:, 0].tolist() == [0, 2, 0, 1, 2]
    assert set(contest.inputs) == {"train.csv", "original.csv"}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"a": [1]}, "lacks the target 'y'"),
        ({"a": [1], "y": ["maybe"]}, "'maybe' is not one of the training labels"),
        ({"id": [9], "y": ["no"]}, "has none of the features"),
    ],
)
def test_extra_rows_that_cannot_train_are_refused(load, extra, message):
    with pytest.raises(InputError, match=f"extra DataFrame.*{message}"):
        load(TRAIN, {"extra": pd.DataFrame(extra)})


def test_sparse_extra_rows_share_the_training_columns(write, load):
    contest = load(write(train="0 1:1\n1 2:3\n", more="1 1:5 9:1\n"), extra="more.csv")
    assert contest.train.numbers.toarray().tolist() == [[1, 0], [0, 3], [5, 0]]


def test_extra_rows_join_their_group_or_have_none(load):
    extra = pd.DataFrame({"a": [1, 2, 3], "town": ["D", "", "a"], "y": "no"})
    key = load(TRAIN, {"extra": extra}, group="town").split_key
    assert (key[3], key[4]) == (key[1], -1)
    assert key[5] not in (-1, *key[:3])


def test_fold_minus_one_marks_extra_rows_where_they_stand(load):
    train = TRAIN.assign(fold=[1, -1, 0])
    contest = load(train, {"extra": train[:1]}, fold_column="fold")
    assert contest.split_key.tolist() == [1, -1, 0, -1]
    assert contest.is_extra.tolist() == [False, True, False, True]


def test_a_weight_is_neither_a_feature_nor_the_target(load):
    train = TRAIN.rename(columns={"y": "won"})
    frames = {"test": train.drop(columns="won"), "extra": train[:1]}
    contest = load(train.assign(w=[0, 1, 5]), frames, weight="w")
    assert (contest.weight.tolist(), contest.train.columns.numbers) == ([0, 1, 5, 2], ["a"])


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, None, 1], [1, np.inf, 1], [1, "a", 1], 0])
def test_bad_weights_are_refused(load, weights):
    with pytest.raises(InputError, match="--weight"):
        load(TRAIN.assign(w=weights), weight="w")


@pytest.mark.parametrize(
    ("first_test_day", "options", "time"),
    [(20, {}, "day"), (15, {}, None), (20, {"group": "a"}, None), (20, {"repeats": 2}, None)],
)
def test_folds_go_by_time_if_every_test_row_is_later(load, first_test_day, options, time):
    days = pd.date_range("2024-01-01", periods=30).strftime("%d/%m/%Y")
    rows = pd.DataFrame({"day": days, "a": np.arange(30) % 7, "y": np.arange(30) % 2})
    contest = load(rows[19::-1], {"test": rows[first_test_day:].drop(columns="y")}, **options)
    assert contest.settings.time == time
    if time:
        assert contest.split_key.tolist() == list(range(19, -1, -1))
