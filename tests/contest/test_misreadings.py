"""Ordinary files that could give a wrong or weaker entry without a word."""

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.chunks import read_test_chunks
from foldwise.errors import InputError

ROWS = np.arange(200)


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": random.normal(size=rows).round(2),
            "town": random.choice(list("pqr"), rows),
            "y": random.choice(["yes", "no"], rows),
        }
    )


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["1.1", "1.10", "1.2"], "one label or two"),
        (["CAT", "DOG", "NULL"], "is a blank"),
        (["yes", "no", "-"], "is a blank"),
    ],
)
def test_doubtful_labels_are_refused(load, labels, cause):
    with pytest.raises(InputError, match=cause):
        load(table(60).assign(y=labels * 20))


def test_stray_quotes_are_found_among_rows_of_words(write, load):
    train = "text,y\n" + "fine,ham\nbuy,spam\n" * 5 + '"big sale,spam\ntv 15",ham\n'
    with pytest.raises(InputError, match="line 12"):
        load(write(train=train))


@pytest.mark.parametrize(
    "counter",
    [
        ROWS - 50,
        ROWS * 7 % 200 * 10,
        1001 + np.random.default_rng(0).permutation(300)[:200],
        [f"row-{row}" for row in ROWS],
        [f"#{row}" for row in ROWS],
    ],
)
def test_any_counter_is_the_id(load, counter):
    contest = load(table(200).assign(c=counter))
    assert contest.train_ids.tolist() == list(map(str, counter))
    assert contest.train.columns.numbers == ["size"]


@pytest.mark.parametrize("slip", [89, np.nan])
def test_a_counter_with_a_slip_is_left_out(load, slip):
    contest = load(table(200).assign(c=np.where(ROWS == 90, slip, ROWS)))
    assert contest.train.columns.numbers == ["size"]


def test_a_counter_is_spelt_as_written_in_a_run_and_in_predict(write, load):
    rows = table(200).assign(c=ROWS + 1.0)
    test = rows[150:].drop(columns="y")
    folder = write(train=rows[:150].to_csv(index=False), test=test.to_csv(index=False))
    contest = load(folder)
    ids, _ = next(read_test_chunks(folder / "test.csv", contest.schema, 10))
    assert contest.test_ids[0] == ids[0] == "151.0"


def test_a_named_index_is_the_id(tmp_path, load):
    rows = table(200).set_axis(pd.Index(ROWS**2 % 9973 + 5, name="customer"))[:90]
    rows[:60].to_parquet(tmp_path / "train.parquet")
    rows[60:].drop(columns="y").to_parquet(tmp_path / "test.parquet")
    contest = load(tmp_path)
    assert contest.test_ids.tolist() == list(map(str, rows.index[60:]))
    assert contest.train.columns.numbers == ["size"]


def test_lists_far_down_a_column_are_left_out(load):
    contest = load(table(200).assign(tags=[None] * 190 + [[1]] * 10))
    assert contest.train.columns.categories == ["town"]


@pytest.mark.parametrize("name", ["sample_solution", "exampleAnswer"])
def test_a_sample_may_be_called_a_solution(write, load, name):
    folder = write(train="a,y\n1,0\n2,1\n", test="a\n3\n", **{name: "Row,p\n1,0.5\n"})
    assert load(folder).shape.header == ["Row", "p"]


@pytest.mark.parametrize("form", ["₩{}", "{} ₽", "A${}", "kr {}", "CAD {}", "{}°C"])
def test_an_amount_with_a_sign_is_a_number(one_column, form):
    amounts = ROWS * 7 % 90 + 0.5
    contest = one_column([form.format(amount) for amount in amounts])
    np.testing.assert_array_equal(contest.train.numbers[:, 0], amounts)


def test_a_percent_sign_may_come_first(one_column):
    assert one_column(["%10", "%55", "%80"], ["55"]).test.numbers[0, 0] == pytest.approx(0.55)


def test_a_short_scale_with_a_word_keeps_its_order(one_column):
    contest = one_column(["1", "2", "3", "4", "5", "Not asked"] * 5)
    np.testing.assert_array_equal(contest.train.numbers[:6, 0], [1, 2, 3, 4, 5, np.nan])


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        ("%Y-%m-%d 06:00 GMT+2", 4),
        ("%Y-%m-%d 06:00:00 UTC-05:30", 11.5),
        ("%Y-%m-%d 06:00:00,000", 6),
        ("%Y%m%d 06:00", 6),
        ("%Y%m%d_060000", 6),
        ("%b/%d/%Y", 0),
        ("%Y%b%d", 0),
        ("%Y년 %m월 %d일", 0),
        ("%b%Y", 0),
    ],
)
def test_forms_of_dates(one_column, form, hours):
    contest = one_column([day.strftime(form) for day in pd.to_datetime(["1970-01", "1970-02"])] * 2)
    np.testing.assert_allclose(contest.train.numbers[:2, 0], np.array([0, 31]) + hours / 24)


def test_a_name_that_only_starts_with_class_does_not_settle_the_task(load):
    sizes = np.random.default_rng(0).poisson(25, 200)
    with pytest.raises(InputError, match="amounts or classes"):
        load(table(200).assign(class_size=sizes), target="class_size")


@pytest.mark.parametrize("kind", ["most answers", "the test rows"])
def test_answers_in_disguise_are_not_joined(write, load, kind):
    rows = table(200).assign(id=ROWS)
    hidden = rows[["id", "y"]][5:] if kind == "most answers" else rows[150:].drop(columns="id")
    tables = {
        "train": rows[:150],
        "test": rows[150:].drop(columns="y"),
        "notes": hidden.rename(columns={"y": "actual"}),
    }
    contest = load(write(**{name: own.to_csv(index=False) for name, own in tables.items()}))
    assert contest.schema.joins == []
    assert any(note.startswith("Not used: notes.csv") for note in contest.notes)
