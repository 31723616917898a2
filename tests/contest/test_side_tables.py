"""Joining a folder's other tables, without letting the target in."""

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.chunks import read_test_chunks
from foldwise.errors import InputError

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "id": np.arange(90),
        "shop": RANDOM.integers(1, 4, 90),
        "x": RANDOM.normal(size=90),
        "y": RANDOM.integers(0, 2, 90),
    }
)
SHOPS = pd.DataFrame({"Shop": [3, 1, 2], "kind": ["mall", "stall", "mall"], "area": [9.5, 1.5, 4]})
EVENTS = pd.DataFrame(
    {
        "id": RANDOM.integers(1, 90, 400),
        "event": RANDOM.choice(["click", "buy"], 400),
        "volume": RANDOM.random(400).round(6),
    }
)


@pytest.fixture
def folder(write):
    def with_tables(**tables):
        tables = {"train": ROWS[:60], "test": ROWS[60:].drop(columns="y"), **tables}
        return write(**{name: rows.to_csv(index=False) for name, rows in tables.items()})

    return with_tables


def numbers(table):
    return pd.DataFrame(table.numbers, columns=table.columns.numbers)


def test_a_key_with_one_row_is_joined(folder, load):
    contest = load(folder(shops=SHOPS), transform=len)
    areas = ROWS["shop"].map(SHOPS.set_index("Shop")["area"]).tolist()
    assert [*numbers(contest.train)["area"], *numbers(contest.test)["area"]] == areas
    assert list(contest.test_frame) == ["shop", "x", "kind", "area"]
    assert "Joined shops.csv by 'Shop' (2): 'kind', 'area'" in contest.notes
    assert "shops.csv" in contest.inputs
    assert load(folder(), drop="area").train.columns.numbers == ["shop", "x"]
    assert load(folder(), side_tables=False).schema.joins == []


def test_a_key_with_many_rows_is_summarised(folder, load):
    found = numbers(load(folder(events=EVENTS)).train)
    volumes, bought = EVENTS.groupby("id")["volume"], EVENTS[EVENTS["event"] == "buy"]
    for name, expected in {
        "events: rows": volumes.size().reindex(range(60), fill_value=0),
        "volume: max": volumes.max().reindex(range(60)),
        "event = buy: volume": bought.groupby("id")["volume"]
        .sum()
        .reindex(range(60), fill_value=0),
    }.items():
        np.testing.assert_allclose(found[name], expected)


@pytest.mark.parametrize("side", [EVENTS, EVENTS.groupby("id", as_index=False).first()])
def test_a_side_files_order_leaves_no_trace(folder, load, side):
    by_label = side.sort_values("id", key=lambda ids: ROWS["y"].to_numpy()[ids])
    one, other = (
        load(folder(events=rows.assign(line=range(len(rows))))).train for rows in (side, by_label)
    )
    assert one.columns == other.columns
    assert "volume" in " ".join(one.columns.numbers)
    assert (one.numbers.tobytes(), one.codes.tobytes()) == (
        other.numbers.tobytes(),
        other.codes.tobytes(),
    )


STORY = ROWS["y"] * 10 + ROWS["shop"]


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        (ROWS[["id", "y"]], "the answers' column 'y'"),
        (ROWS[["id"]].assign(story=STORY)[:60], "100% of the training rows and 0% of the test"),
        (ROWS[["id"]].assign(guess=STORY)[60:], "0% of the training rows and 100% of the test"),
        (ROWS[["id"]].assign(story=STORY[:60]), "no column that the test rows have too"),
        (ROWS[["id"]].assign(story=STORY.mask(ROWS["id"] >= 60, -1)), "no column that the test"),
        (ROWS[["id"]].assign(fate=ROWS["y"].map({0: "a", 1: "b"})), "target under another name"),
    ],
)
def test_no_target_leaks_through_a_join(folder, load, side, cause):
    contest = load(folder(more=side))
    assert (contest.train.columns.numbers, contest.train.columns.categories) == (["shop", "x"], [])
    assert any(note.startswith("Not used: more.csv") and cause in note for note in contest.notes)


def test_extra_rows_with_clashing_ids_do_not_get_other_rows_side_data(folder, load):
    for extra, has_events in ((ROWS[50:70], False), (ROWS[70:], True)):
        contest = load(folder(events=EVENTS), {"extra": extra})
        assert numbers(contest.train)["events: rows"][60:].any() == has_events


def test_predict_finds_the_side_files_beside_the_test_file_or_is_given_them(folder, load):
    path = folder(events=EVENTS, shops=SHOPS)
    contest, test = load(path), pd.read_csv(path / "test.csv")
    for source, side in (
        (path / "test.csv", ()),
        (test, [path / "shops.csv", path / "events.csv"]),
    ):
        tables = [table for _, table in read_test_chunks(source, contest.schema, 7, side=side)]
        np.testing.assert_allclose(np.vstack([t.numbers for t in tables]), contest.test.numbers)
        np.testing.assert_array_equal(np.vstack([t.codes for t in tables]), contest.test.codes)
    with pytest.raises(InputError, match=r"needs the side table events\.csv.*--side"):
        list(read_test_chunks(test, contest.schema, 7))
