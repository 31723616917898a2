"""Odd but legal contests get a valid entry from every model, without a warning from numpy."""

import numpy as np
import pandas as pd
import pytest
from toy_contests import toy_rows

import foldwise
from foldwise.options import MODEL_NAMES

pytestmark = pytest.mark.filterwarnings("error")

ROWS = toy_rows(90)
NUMBERS, CATEGORIES = ["size", "weight", "amount"], ["colour", "town"]


def with_first(count, column, value):
    return ROWS.assign(**{column: ROWS[column].mask(ROWS.index < count, value)})


LEARNABLE = {
    "a class with fewer rows than folds": with_first(2, "label", 2),
    "one row of a class": with_first(1, "label", 2),
    "only numbers": ROWS.drop(columns=CATEGORIES),
    "a blank column": ROWS.assign(weight=np.nan),
    "a column with one value": with_first(89, "weight", np.nan),
    "huge numbers": ROWS.assign(size=ROWS["size"] * 1e200),
    "tiny numbers": ROWS.assign(size=ROWS["size"] * 1e-200),
    "a large offset": ROWS.assign(size=ROWS["size"] + 1e12),
    "the largest float as a filler": with_first(9, "weight", np.finfo(float).max),
    "the label as a feature": ROWS.assign(weight=ROWS["label"]),
}
OTHERS = {
    "one positive row": ROWS.assign(label=(ROWS.index == 0).astype(int)),
    "a feature that varies in one row": with_first(89, "size", 0)[["id", "size", "label"]],
    "only categories": ROWS.drop(columns=NUMBERS),
    "ten rows": ROWS[:10],
    "three rows": ROWS[:3].assign(label=[0, 1, 0]),
}


def run_every_model(train, out, test=None, **options):
    test = (train if test is None else test).drop(columns="label")
    options = {"metric": "logloss", "folds": 3, "epochs": 10, "learning_rate": 0.1} | options
    result = foldwise.submit(train, out, test=test, model=MODEL_NAMES, **options)
    assert np.isfinite(result.scores["logloss"]).all()
    for name in result.scores.index:
        entry = pd.read_csv(result.folder / f"submission-{name}.csv", index_col="id")
        assert len(entry) == len(test)
        assert ((entry >= 0) & (entry <= 1)).all(axis=None), name
    return result.scores["logloss"]


@pytest.mark.parametrize("train", LEARNABLE.values(), ids=LEARNABLE)
def test_the_signal_is_still_found(train, tmp_path):
    shares = train["label"].value_counts(normalize=True)
    assert run_every_model(train, tmp_path)["logistic"] < 0.9 * -(shares @ np.log(shares))


@pytest.mark.parametrize("train", OTHERS.values(), ids=OTHERS)
def test_there_is_still_an_entry(train, tmp_path):
    assert len(run_every_model(train, tmp_path)) == len(MODEL_NAMES) + 1


def test_constant_features_alone_are_refused(tmp_path):
    constant = ROWS.assign(**dict.fromkeys(NUMBERS, 1), colour="red", town="here")
    with pytest.raises(foldwise.InputError, match="no column is left to learn from"):
        run_every_model(constant, tmp_path)


@pytest.mark.parametrize("features", ["plain", "rich"])
def test_test_rows_far_beyond_the_training_range(features, tmp_path):
    test = ROWS[:4].assign(size=[1e300, -1e300, 1e39, np.nan], amount=[1e300, 1e300, 0, np.nan])
    assert run_every_model(ROWS, tmp_path, test, features=features)["logistic"] < 0.6


@pytest.mark.parametrize("metric", ["accuracy", "auc", "mcc"])
def test_a_holdout_of_one_row(metric, tmp_path):
    assert len(run_every_model(ROWS[:10], tmp_path, holdout=0.1, metric=metric)) == 5
