from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from studies import study_of, table_of

from foldwise.columns.table import UNSEEN
from foldwise.options import Settings
from foldwise.report.analyses import checks
from foldwise.report.analyses.adversarial import train_against_test

ROWS = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.97, 0.03], [0.2] * 5])
def test_only_columns_that_give_the_target_away_are_named(rng, shares):
    y = np.sort(rng.choice(len(shares), ROWS, p=shares))
    numbers = {
        "useful": y + rng.normal(size=ROWS),
        "constant": np.ones(ROWS),
        "later": y + rng.random(ROWS),
    }
    study = study_of(table_of(numbers, {"name": rng.permutation(ROWS), "outcome": 7 - y}), y)
    found = checks.giveaway(study, checks.column_strengths(study))
    assert (found["status"], found["columns"]) == ("warning", ["later", "outcome"])


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_copies_are_counted_across_folds(rng, stored):
    x = rng.permutation(ROWS) * 1.0
    x[:200] = x[200:400]
    table = table_of({"x": x, "blank": np.full(ROWS, np.nan), "huge": np.full(ROWS, 1e300)})
    table = replace(table, numbers=stored(table.numbers))
    study = study_of(table, np.arange(ROWS) % 2, repeats=2)
    expected = sum(np.isin(x[one.validation], x[one.training]).sum() for one in study.splits[:5])
    none_extra = np.zeros(ROWS, bool)
    found = checks.duplicates(study, None, none_extra)
    assert (found["status"], found["rows"]) == ("warning", expected)
    assert checks.duplicates(study, table, none_extra)["status"] == "note"
    assert (
        checks.duplicates(study, table.take(slice(500, None)), np.arange(ROWS) >= 500)["test_share"]
        == 0
    )


@pytest.mark.parametrize("targets", [1, 2])
def test_a_column_that_gives_an_amount_away_is_named(rng, targets):
    y = rng.lognormal(size=(ROWS, targets))
    numbers = {"useful": np.log(y[:, -1]) + rng.normal(size=ROWS) / 3, "tax": y[:, -1] / 5}
    study = study_of(table_of(numbers), y.squeeze(), "rmse")
    assert checks.giveaway(study, checks.column_strengths(study))["columns"] == ["tax"]


@pytest.mark.parametrize(("shift", "status", "columns"), [(0, "ok", []), (1, "warning", ["b"])])
def test_a_shift_is_found_and_new_ids_are_not_one(rng, shift, status, columns):
    def side(shift, ids):
        return table_of({"a": rng.normal(size=400), "b": rng.normal(shift, size=400)}, {"id": ids})

    sides = side(0, np.arange(400)), side(shift, np.full(400, UNSEEN))
    found = train_against_test(*sides, Settings(), None)
    assert (found["status"], found["columns"]) == (status, columns)
