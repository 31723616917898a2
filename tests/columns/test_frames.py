"""The DataFrames that a user's transform is given, and the tables made of what it returns."""

import io

import numpy as np
import pandas as pd
import pytest

from foldwise.columns.frames import schema_of, table_of
from foldwise.columns.table import UNSEEN
from foldwise.errors import InputError
from foldwise.options import Settings

TRAIN = """n,Size,town,open,day,w,y
3,1.5,Oslo,True,2024-01-31,1,0
4,NA,,False,2024-02-01,2,1
"""
TEST = "day,open,town,Size,n\n2024-01-02,True,Rome,2.5,9\n"


def test_a_transform_sees_what_pandas_would_without_target_or_weight(write, load):
    folder = write(train=TRAIN, test=TEST)
    assert load(folder, weight="w").train_frame is None
    contest = load(folder, weight="w", transform=len)
    expected = pd.read_csv(io.StringIO(TRAIN)).drop(columns=["w", "y"])
    pd.testing.assert_frame_equal(contest.train_frame, expected)
    pd.testing.assert_frame_equal(
        contest.test_frame, pd.read_csv(io.StringIO(TEST))[expected.columns]
    )


def test_a_frames_own_types_reach_the_transform(load):
    features = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=2), "c": pd.Categorical([5, 7])}
    )
    contest = load(features.assign(y=[0, 1]), transform=len)
    pd.testing.assert_frame_equal(contest.train_frame, features)


def test_extra_rows_from_a_file_join_a_frames_columns(write, load):
    train = pd.DataFrame({"a": [1.5, 2.5], "b": ["p", "q"], "y": [0, 1]})
    contest = load(train, extra=write(more="a,y\n7,1\n") / "more.csv", transform=len)
    assert contest.train_frame["a"].tolist() == [1.5, 2.5, 7]
    assert contest.train_frame["b"].isna().tolist() == [False, False, True]


def test_a_transforms_output_is_typed_by_its_training_rows():
    train = pd.DataFrame({"a": [1.0, np.nan], "b": ["x", "y"], "c": pd.Categorical([5, 7])})
    schema = schema_of(train, Settings(categorical=("absent",)))
    table = table_of(schema, pd.DataFrame({"c": [7], "b": ["z"], "a": [3]}, index=[9]))
    assert (table.numbers.tolist(), table.codes.tolist()) == ([[3]], [[UNSEEN, 1]])
    with pytest.raises(InputError, match="transform's output: lacks 'b'"):
        table_of(schema, train.drop(columns="b"))
