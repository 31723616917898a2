"""Numbers and dates: what training settles holds for the test rows, in a run and in `predict`."""

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.chunks import read_test_chunks
from foldwise.errors import InputError


def column(table, name):
    return table.numbers[:, table.columns.numbers.index(name)].tolist()


def in_chunks(source, contest, name):
    chunks = read_test_chunks(source, contest.schema, 2)
    return [value for _, table in chunks for value in column(table, name)]


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize(
    ("cells", "expected"), [(["1.201", "950"], [1201, 950]), (["1.201", "9.5"], [1.201, 9.5])]
)
def test_trainings_decimal_mark_holds_unless_the_test_file_proves_another(
    write, load, separator, cells, expected
):
    train = "id a y\n1 900,5 0\n2 1.201 1\n".replace(" ", separator)
    folder = write(train=train, test="id a\n3 {}\n4 {}\n".format(*cells).replace(" ", separator))
    contest = load(folder)
    assert column(contest.train, "a") == [900.5, 1201]
    assert column(contest.test, "a") == in_chunks(folder / "test.csv", contest, "a") == expected


def test_a_frames_text_shows_its_own_decimal_mark(one_column):
    contest = one_column(["900,5", "1.201"], test=["1.300"])
    assert (column(contest.train, "c"), column(contest.test, "c")) == ([900.5, 1201], [1300])


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        (["55%", "40%"], [60, 45, 3], [0.6, 0.45, 0.03]),
        (["55%", "40%"], [0.6, 0.45, 0.03], [0.6, 0.45, 0.03]),
        (["55%", "40%"], ["60%", "45", "3"], [0.6, 0.45, 0.03]),
        ([55, 40], ["60%", "45%", "3%"], [60, 45, 3]),
        ([0.55, 0.4], ["60%", "45%", "3%"], [0.6, 0.45, 0.03]),
    ],
)
def test_percentages_keep_trainings_scale(one_column, train, test, expected):
    contest = one_column(train, test=test)
    assert column(contest.test, "c") == pytest.approx(expected)
    assert in_chunks(pd.DataFrame({"c": test}), contest, "c") == pytest.approx(expected)


def test_a_repeated_word_among_numbers_is_their_blank(one_column):
    cells = [str(7 * n % 40) if n % 3 else "Not available" for n in range(60)]
    contest = one_column(cells, test=["12", "not available"])
    assert contest.train.columns.categories == []
    np.testing.assert_array_equal(column(contest.test, "c"), [12, np.nan])
    told_apart = one_column([*cells, "Refused", "Refused"]).train.columns
    assert (told_apart.numbers, told_apart.levels) == (
        ["c"],
        [["a number", "Not available", "Refused"]],
    )


def test_a_repeated_word_among_dates_is_their_blank(one_column):
    table = one_column([f"2024-03-{n:02}" if n % 3 else "never" for n in range(1, 30)]).train
    np.testing.assert_array_equal(column(table, "c: day of year")[:3], [61, 62, np.nan])


@pytest.mark.parametrize(
    "form",
    [
        "%d%b%Y",
        "%d%b%y:%H:%M:%S",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M GMT",
        "%Y年%m月%d日",
        "%Y/%b/%d",
        "%Y%m%d",
        "%Y%m%dT%H%M%S",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%b %d %Y at %H:%M EST",
    ],
)
def test_dates_of_many_forms(one_column, form):
    days = pd.to_datetime(["2020-01-01", "2021-11-23"]).strftime(form).str.upper()
    assert column(one_column(list(days)).train, "c: time") == [18262, 18954]


def test_integers_are_dates_only_if_all_of_them_can_be(one_column):
    assert column(one_column([20200101, 20211123]).train, "c: time") == [18262, 18954]
    assert column(one_column([20200101, 20210231]).train, "c") == [20200101, 20210231]


@pytest.mark.parametrize("form", ["{:,} km", "Rs. {:,}", "{} m²"])
def test_a_number_with_a_unit_or_a_currency_is_a_number(one_column, form):
    amounts = [5, 12500, 730, 1_000_000]
    assert column(one_column(list(map(form.format, amounts))).train, "c: figure") == amounts


def test_the_hour_is_as_written_and_the_time_is_universal(one_column):
    table = one_column(
        ["2024-03-04T22:30:00+09:00", "2024-03-04T04:00-0800", "2024-03-04 01:00Z"]
    ).train
    assert column(table, "c: hour of day") == [22.5, 4, 1]
    assert np.array(column(table, "c: time")) % 1 * 24 == pytest.approx([13.5, 12, 1])


@pytest.mark.parametrize(
    ("years", "later", "expected"),
    [([45, 67, 70], 52, [1945, 1967, 1970, 1952]), ([98, 3, 21], 24, [1998, 2003, 2021, 2024])],
)
def test_two_digit_years_stay_together(one_column, years, later, expected):
    contest = one_column([f"25/06/{year:02}" for year in years], test=[f"01/02/{later}"])
    assert column(contest.train, "c: year") + column(contest.test, "c: year") == expected


def test_test_dates_of_another_form_are_read_if_they_show_their_order(one_column):
    train, test = ["2021-01-05", "2021-07-09"], ["01/02/2021", "29/04/2021", "03/05/2021"]
    contest = one_column(train, test=test)
    assert column(contest.test, "c: month") == [2, 4, 5]
    assert in_chunks(pd.DataFrame({"c": test}), contest, "c: month") == [2, 4, 5]
    with pytest.raises(InputError, match="--day-first"):
        one_column(train, test=test[:1])
