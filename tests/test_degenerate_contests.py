"""Odd but legal contests get a valid entry from every model, without a warning from numpy."""

import numpy as np
import pandas as pd
import pytest
from toy_contests import toy_rows

import foldwise
from foldwise.training.catalogue import MODELS

pytestmark = pytest.mark.filterwarnings("error")

MODEL_NAMES = [name for name, kind in MODELS.items() if "logistic" in kind.losses]
REGRESSORS = [name for name, kind in MODELS.items() if "squared" in kind.losses]
BRIEF = {"trees.rounds": 10, "forest.trees": 8, "mlp.epochs": 3, "mlp.networks": 1, "svm.epochs": 3}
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
    options = {"metric": "logloss", "folds": 3, "set": BRIEF} | options
    result = foldwise.submit(train, out, test=test, model=MODEL_NAMES, **options)
    assert np.isfinite(result.scores["logloss"]).all()
    assert result.report
    for name in result.scores.index:
        entry = pd.read_csv(result.folder / f"submission-{name}.csv", index_col="id")
        assert len(entry) == len(test)
        assert ((entry >= 0) & (entry <= 1)).all(axis=None), name
    return result.scores["logloss"]


@pytest.mark.parametrize("train", LEARNABLE.values(), ids=LEARNABLE)
@pytest.mark.usefixtures("no_report")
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
    scores = run_every_model(ROWS[:10], tmp_path, holdout=0.1, metric=metric)
    assert set(scores.index) == set(MODEL_NAMES)


AMOUNTS = ROWS.assign(label=np.exp(ROWS["size"]))
ODD_AMOUNTS = {
    "huge": (AMOUNTS.assign(label=AMOUNTS["label"] * 1e15), "rmse"),
    "tiny": (AMOUNTS.assign(label=AMOUNTS["label"] * 1e-15), "r2"),
    "mostly zero": (AMOUNTS.assign(label=(AMOUNTS["label"] - 2).clip(0)), "smape"),
    "one that is not zero": (AMOUNTS.assign(label=(ROWS.index == 0) * 2.5), "mae"),
    "negative": (AMOUNTS.assign(label=-AMOUNTS["label"]), "mape"),
    "four rows": (AMOUNTS[:4], "median-ae"),
    "one row of a grade": (with_first(1, "label", 2), "kappa"),
}


@pytest.mark.parametrize(("train", "metric"), ODD_AMOUNTS.values(), ids=ODD_AMOUNTS)
def test_odd_amounts_get_an_entry(train, metric, tmp_path):
    options = {"metric": metric, "folds": 2, "model": REGRESSORS, "set": BRIEF}
    result = foldwise.submit(train, tmp_path, test=train.drop(columns="label"), **options)
    assert np.isfinite(result.scores).all(axis=None) and result.report
    assert np.isfinite(result.entry["label"].astype(float)).all()
