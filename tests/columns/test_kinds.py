"""What a column is taken for, and what is derived from it."""

import numpy as np
import pandas as pd
import pytest

from foldwise.columns.table import UNSEEN
from foldwise.errors import InputError


def numbers_of(table, row=0):
    return dict(zip(table.columns.numbers, table.numbers[row], strict=True))


def levels_of(table):
    return dict(zip(table.columns.categories, table.columns.levels, strict=True))


def test_levels_match_across_spellings_and_na_is_a_level(one_column):
    contest = one_column(["b", "NA", "B", "b", "", "A a"], test=["B.", "NA", "a  A", "new", "null"])
    assert contest.train.columns.levels == [["", "A a", "b", "NA"]]
    assert contest.test.codes[:, 0].tolist() == [2, 3, 1, UNSEEN, 0]


def test_short_codes_keep_their_letter_case(one_column):
    codes = [first + second for first in "abAB" for second in "xyzXYZ"]
    assert len(one_column(codes * 3).train.columns.levels[0]) == 24


def test_a_frames_unused_categories_are_not_levels(tmp_path, load):
    cells = pd.Categorical(["b", None, "a", "b"], ["unused", "b", "a"])
    frame = pd.DataFrame({"y": [0, 1, 0, 1], "c": cells})
    frame.to_parquet(tmp_path / "train.parquet")
    for source in (frame, tmp_path):
        table = load(source).train
        assert (table.columns.levels, table.codes[:, 0].tolist()) == (
            [["", "a", "b"]],
            [2, 0, 1, 2],
        )


def test_a_blank_only_in_test_is_nan_and_text_there_is_refused(one_column):
    assert np.isnan(one_column([3, 1, 2], test=[None, 1.5]).test.numbers[0, 0])
    with pytest.raises(InputError, match="test DataFrame, row 2, column 'c': 'x' is not a number"):
        one_column([3, 1, 2], test=["1", "x"])


def test_a_common_word_among_few_numbers_makes_a_category(one_column):
    assert one_column(["0", "1", "2", "3+"] * 5).train.columns.levels == [["0", "1", "2", "3+"]]


def test_declared_codes_match_however_the_number_is_written(one_column):
    contest = one_column([7, 10, 7], test=["7.0", "010", "3", "x"], categorical="c")
    assert contest.train.columns.levels == [["10", "7"]]
    assert contest.test.codes[:, 0].tolist() == [1, 0, UNSEEN, UNSEEN]


def test_integer_codes_are_told_from_amounts(load):
    random = np.random.default_rng(0)
    rows, weights = 4000, 1 / np.arange(1, 301)
    skewed = random.choice(300, rows, p=weights / weights.sum())
    frame = pd.DataFrame(
        {
            "department": random.choice(np.arange(110_000, 130_000), 300, replace=False)[skewed],
            "age": random.integers(0, 90, rows),
            "altitude": random.normal(3000, 100, rows).astype(int),
            "salary": (1000 * random.permutation(np.arange(20, 320)))[skewed],
            "built": random.permutation(np.arange(1720, 2020))[skewed],
            "gains": np.where(random.random(rows) < 0.9, 0, skewed * 37 + 5003),
            "y": np.arange(rows) % 2,
        }
    )
    assert load(frame).train.columns.categories == ["department"]
    assert load(frame, numeric="department").train.columns.categories == []


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%MZ",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y %H:%M",
    ],
)
def test_dates_give_their_parts(one_column, form):
    times = pd.to_datetime(["2024-02-01 18:30", "2023-12-25 07:05"]).strftime(form).tolist()
    table = one_column([*times, ""]).train
    assert numbers_of(table) == pytest.approx(
        {
            "c: time": 19754 + 18.5 / 24,
            "c: year": 2024,
            "c: month": 2,
            "c: day of year": 32,
            "c: weekday": 3,
            "c: hour of day": 18.5,
            "c: minute": 30,
        }
    )
    assert np.isnan(table.numbers[2]).all()


def test_unclear_dates_need_an_option(one_column):
    dates = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match="--day-first"):
        one_column(dates)
    assert numbers_of(one_column(dates, day_first=True).train)["c: month"] == 2
    assert numbers_of(one_column(dates, day_first=False).train)["c: month"] == 1


def test_an_impossible_date_is_refused(one_column):
    with pytest.raises(InputError, match=r"row 2.*'2024-02-31' is not a date"):
        one_column(["2024-01-01", "2024-02-31"])


def test_quantities_give_a_number_and_stay_a_category(one_column):
    table = one_column(["2 weeks", "1 year", "3 days", "2 Years"]).train
    assert table.numbers[:, 0].tolist() == [14, 365.25, 3, 730.5]
    assert table.columns.categories == ["c"]


def test_unique_text_gives_only_its_parts(one_column):
    names = [f"Name{row}, {'Mr' if row % 3 else 'Miss'}. Given{row}" for row in range(60)]
    table = one_column(names).train
    assert levels_of(table) == {"c: second part": ["Miss", "Mr"]}
    assert numbers_of(table) == {"c: length": len(names[0])}


def test_repeating_structured_text_is_kept_whole_and_in_parts(one_column):
    table = one_column([f"{'FG'[row % 2]}/{row}/{'PPS'[row % 3]}" for row in range(120)] * 2).train
    assert list(levels_of(table)) == ["c", "c: first part", "c: last part"]
    assert numbers_of(table, 17)["c: second part"] == 17


def test_constant_columns_are_left_out(write, load):
    contest = load(write(train="a,b,c,d,y\n1,x,,5,0\n1,x,,6,1\n"))
    assert (contest.train.columns.numbers, contest.train.columns.categories) == (["d"], [])
    with pytest.raises(InputError, match="no column is left"):
        load(write(train="a,y\n1,0\n1,1\n"))


def test_free_text_gives_its_common_words(one_column):
    cells = [f"the parcel {row} came in {('GOOD', 'bad')[row % 2]}, dry shape" for row in range(40)]
    contest = one_column(cells, test=["Good!", "goods are bad", ""])
    names = contest.train.columns.categories
    assert [name for name in names if ": has " in name] == ["c: has bad", "c: has good"]
    good = names.index("c: has good")
    assert contest.train.columns.levels[good] == ["no", "yes"]
    assert contest.train.codes[:4, good].tolist() == [1, 0, 1, 0]
    assert contest.test.codes[:, good].tolist() == [1, 0, 0]


def test_an_amount_is_not_taken_for_classes(load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=2000), "y": rng.normal(200, 50, 2000).astype(int)})
    with pytest.raises(InputError, match=r"amounts or classes.*--metric rmse"):
        load(frame, target="y")
    assert len(load(frame.assign(y=np.arange(2000) % 100), target="y").task.classes) == 100


def test_true_and_false_match_ones_and_zeros_in_the_test_file(one_column):
    contest = one_column(["True", "False"] * 3, test=["1", "0", "1.0"])
    assert contest.train.columns.levels == [["False", "True"]]
    assert contest.test.codes[:, 0].tolist() == [1, 0, 1]


def test_the_ranges_of_pandas_cut_are_levels(one_column):
    contest = one_column(pd.cut([1, 2, 7, 8], [0, 5, 10]))
    assert contest.train.columns.levels == [["(0, 5]", "(5, 10]"]]


def test_merged_spellings_are_reported(one_column):
    assert any("merged in 'c'" in note for note in one_column(["a", "A", "b", "b"]).notes)
    assert not any("merged" in note for note in one_column(["a", "a", "b", "b"]).notes)


def test_levels_are_sorted_however_long_a_start_they_share(one_column):
    names = ["", "a", "ab", "abcdefgh", "abcdefgh a", "abcdefghi", "abcdefgé", "z", "ω"]
    cells = [*names[::-1], " a", "ABCDEFGHI", "abcdefghi"]
    table = one_column(cells, categorical=["c"]).train
    assert table.columns.levels == [[*names[:3], "abcdefgé", *names[3:6], *names[7:]]]
    assert table.codes[-3:, 0].tolist() == [1, 6, 6]


def test_two_common_spellings_stay_two_levels_unless_every_word_has_them(one_column):
    levels = one_column(["none", "None", "slight", "much"] * 20 + ["NONE"]).train.columns.levels
    assert levels == [["much", "None", "none", "slight"]]
    assert one_column(["red", "Red", "blue", "Blue"] * 20).train.columns.levels == [["Blue", "Red"]]


def test_an_amount_whose_blanks_were_filled_keeps_its_order(one_column):
    income = np.random.default_rng(0).normal(5000, 600, 8000).astype(int)
    income[::10] = 4987
    columns = one_column(income).train.columns
    assert (columns.numbers, columns.categories) == (["c"], [])


def test_integers_that_may_be_codes_or_amounts_are_both(one_column):
    codes = np.repeat(np.arange(11_003, 11_283, 7), [2, 30] * 20)
    columns = one_column(codes).train.columns
    assert (columns.numbers, columns.categories) == (["c: number"], ["c"])
    assert one_column(codes, categorical="c").train.columns.numbers == []


@pytest.mark.parametrize(
    ("filler", "gap", "words", "step"),
    [
        ("我们这个东西快递包装", "", ["满意", "失望"], "contains"),
        ("abcdefghij", " ", ["good", "bad"], "has"),
    ],
)
def test_short_text_is_learnt_with_or_without_spaces(one_column, filler, gap, words, step):
    random = np.random.default_rng(0)
    cells = [
        gap.join(random.permutation([*random.choice(list(filler), 3), words[row % 2]]))
        for row in range(200)
    ]
    contest = one_column(cells, test=words)
    place = contest.train.columns.categories.index(f"c: {step} {words[1]}")
    assert contest.train.codes[:, place].tolist() == contest.y.tolist()
    assert contest.test.codes[:, place].tolist() == [0, 1]


def test_a_table_column_knows_its_source(one_column):
    schema = one_column(["2024-01-31", "2023-05-02"]).schema
    assert {schema.source_of(name) for name in schema.columns.numbers} == {"c"}
    assert [name for name, made in schema.derivations.items() if made.step == "time"] == ["c: time"]
