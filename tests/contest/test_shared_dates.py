import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.contest.config import resolve_settings
from foldwise.contest.load import load_contest

ISO, DAY_FIRST = "%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M"


def hours(days=40):
    """Each day has a level of its own, which nothing else tells."""
    rng = np.random.default_rng(0)
    when = pd.date_range("2021-03-01", periods=days * 24, freq="h")
    label = rng.normal(size=days).repeat(24) + rng.normal(0, 0.1, len(when))
    return pd.DataFrame({"when": when, "noise": rng.random(len(when)), "label": label})


def write(folder, rows, is_test, test_form=ISO):
    for name, part, form in (("train", rows[~is_test], ISO), ("test", rows[is_test], test_form)):
        part = part if name == "train" else part.drop(columns="label")
        part.to_csv(folder / f"{name}.csv", index_label="id", date_format=form)
    return folder


def categories(folder, **options):
    return load_contest(folder, resolve_settings(folder, options)).train.columns.categories


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("form", [ISO, DAY_FIRST])
def test_a_days_level_is_learned_and_the_saved_model_agrees(tmp_path, form):
    rows = hours()
    is_test = np.random.default_rng(1).random(len(rows)) < 0.3
    rows.loc[[3, *np.flatnonzero(is_test)[:1]], "when"] = pd.NaT
    write(tmp_path, rows, is_test, form)
    result = foldwise.submit(tmp_path, tmp_path / "out", model="linear", features="plain")
    assert np.abs(result.entry["label"].to_numpy() - rows["label"][is_test]).median() < 0.15
    foldwise.predict(result.folder / "model.npz", tmp_path / "test.csv", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == result.entry_path.read_bytes()


def test_test_rows_on_other_days_get_no_such_category(tmp_path):
    rows = hours()
    assert categories(write(tmp_path, rows, rows.index % 3 == 0)) == ["when: date"]
    assert categories(write(tmp_path, rows, rows["when"].dt.day > 20)) == []
    assert categories(write(tmp_path, rows, rows.index > 700)) == []


def test_extra_rows_bring_their_own_days(tmp_path):
    rows = hours(45)
    own, extra = rows[: 40 * 24], rows[40 * 24 :]
    folder = write(tmp_path, own, own.index % 3 == 0)
    contest = load_contest(folder, resolve_settings(folder, {}), {"extra": extra})
    assert len(contest.train.columns.levels[0]) == 45 and contest.train.codes.min() == 0
