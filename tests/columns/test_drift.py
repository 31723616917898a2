"""Test rows that are unlike the training rows."""

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.chunks import read_test_chunks


def rows(count, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": random.normal(5, 1, count),
            "grade": random.choice(["Low", "Medium", "High"], count),
            "note": [f"{'ab'[row % 2]}/{random.integers(999)}" for row in range(count)],
            "y": np.arange(count) % 2,
        }
    )


TRAIN, TEST = rows(300, 0), rows(100, 1).drop(columns="y")


def warnings_of(contest):
    return [note for note in contest.notes if note.startswith("Warning: ")]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, None),
        (
            {"size": TEST["size"] * 100},
            "far outside the training rows' range in 'size' (100 of 100",
        ),
        (
            {"size": TEST["size"][::2]},
            "blank far more often than training rows in 'size' (50 of 100",
        ),
        ({"grade": TEST["grade"].replace("Low", "Lo")}, "levels that training lacks in 'grade'"),
    ],
)
def test_a_run_and_predict_give_the_same_warning(load, changes, words):
    test, later = TEST.assign(**changes), []
    contest = load(TRAIN, {"test": test})
    list(read_test_chunks(test, contest.schema, 7, warn=later.append))
    assert later == warnings_of(contest)
    assert [words in warning for warning in later] == ([True] if words else [])


@pytest.mark.parametrize(("name", "cells"), [("size", np.nan), ("grade", "other"), ("note", "")])
def test_a_column_that_no_test_row_can_use_is_left_out(load, name, cells):
    contest = load(TRAIN, {"test": TEST.assign(**{name: cells})})
    sources = set(map(contest.schema.source_of, contest.schema.derivations))
    assert sources == {"size", "grade", "note"} - {name}
    assert contest.train.columns == contest.test.columns == contest.schema.columns
    assert f"'{name}" in warnings_of(contest)[0]
