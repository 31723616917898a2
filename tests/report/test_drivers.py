from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from studies import fitted, study_of, table_of

from foldwise.report.analyses import drivers


def study_for(model, **options):
    """Level 2 of `kind` adds 3 to the log odds; `size` adds half of one for each deviation."""
    rng = np.random.default_rng(0)
    size, kind = rng.normal(size=2000), rng.integers(4, size=2000)
    y = 3 * (kind == 2) + size / 2 + rng.logistic(size=2000) > 1
    table = table_of({"noise": rng.normal(size=2000), "size": size / 1000}, {"kind": kind})
    return study_of(table, y, model=(model,), folds=2, **options)


def names(found):
    return [column["name"] for column in found["columns"]]


@pytest.mark.parametrize("features", ["plain", "rich"])
def test_weights_recover_the_true_effect(features):
    study = study_for("logistic", features=features)
    found = drivers.by_weights(study, fitted(study)[0], {})
    assert names(found)[:2] == ["kind", "size"]
    top = found["levels"][0]
    assert (top["name"], top["towards"]) == ("kind = 2", "1")
    assert top["effect"] == pytest.approx(3 - 3 / 4, abs=0.3)


def test_an_effect_on_an_amount_is_in_its_own_units():
    rng = np.random.default_rng(0)
    kind = rng.integers(4, size=1000)
    y = 5000 - 400 * (kind == 2) + 50 * rng.normal(size=1000)
    table = table_of({"noise": rng.normal(size=1000)}, {"kind": kind})
    study = study_of(table, y, "rmse", model=("linear",), folds=2)
    top = drivers.by_weights(study, fitted(study)[0], {})["levels"][0]
    assert (top["name"], top["towards"]) == ("kind = 2", "lower y")
    assert top["effect"] == pytest.approx(300, rel=0.05)


def test_shifting_the_weights_of_all_levels_changes_nothing():
    study = study_for("logistic", features="plain")
    (model,) = fitted(study)
    member = model.members[0]
    is_level = np.array(member.inputs.sources(study.table.columns)) == "kind"
    weights = member.scorer.weights + (5 * is_level / member.inputs.scale)[:, None]
    shifted = replace(
        model, members=[replace(member, scorer=replace(member.scorer, weights=weights))]
    )
    before, after = (drivers.by_weights(study, one, {}) for one in (model, shifted))
    for part in ("columns", "levels"):
        assert after[part] == [pytest.approx(one) for one in before[part]]


def test_gains_and_permutation_agree_on_the_leading_columns():
    study = study_for("trees")
    (model,) = fitted(study)
    assert drivers.method_for(model) == "gains"
    assert names(drivers.by_gains(study, model))[:2] == ["kind", "size"]
    assert names(drivers.by_permutation(study, model, pd.Series(dtype=float), None))[:2] == [
        "kind",
        "size",
    ]
