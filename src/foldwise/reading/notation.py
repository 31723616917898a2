"""How a column writes its numbers or dates. Training settles it, and test rows are read by it."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from foldwise.errors import InputError
from foldwise.reading import dates
from foldwise.reading.column import Column
from foldwise.reading.numerals import (
    UNCLEAR_DECIMAL,
    decimal_mark,
    is_ambiguous,
    is_percentage,
    to_numbers,
)
from foldwise.reading.spelling import level_key, places_by_key

_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True, kw_only=True)
class Notation:
    """Saved with a model. The defaults are how a format-1 model read its columns."""

    decimal: str | None = None
    blank_words: list[str] = field(default_factory=list)  # such as "Not available"
    percent: bool = False  # whether the training rows carry a % sign
    magnitude: float | None = None  # the geometric mean of their sizes
    rescale: float | None = None  # for one file's cells that differ from `percent`

    day_first: bool | None = None
    first_year: int = dates.POSIX_FIRST_YEAR
    local_time: bool = False  # whether a date's parts are as written, or in UTC


AnyNotation = TypeVar("AnyNotation", bound=Notation)


def repeated_words(column: Column, is_value: np.ndarray) -> list[str]:
    """Among numbers or dates, a repeated word is a blank. A word used once is a slip."""
    others = np.flatnonzero(~is_value & ~column.blank)
    spellings = places_by_key(map(level_key, column.values[others])).values()
    repeated = [others[places] for places in spellings if column.counts[others[places]].sum() > 1]
    return sorted(column.values[places[0]] for places in repeated)


def number_notation(column: Column) -> Notation:
    """What a training column of numbers shows."""
    notation = Notation(decimal=column.decimal)
    if not column.is_text:
        return replace(notation, magnitude=_magnitude(read_numbers(column, notation)))
    signed = is_percentage(column.values)
    is_number = ~np.isnan(column.value_numbers)
    notation = Notation(
        decimal=column.decimal or decimal_mark(column.values),
        blank_words=repeated_words(column, is_number) if is_number.any() else [],
    )
    percent = column.share(signed) > column.share(is_number) / 2
    usual = _value_numbers(column, notation)[signed == percent]
    return replace(notation, percent=percent, magnitude=_magnitude(usual))


def date_notation(column: Column, day_first: bool | None) -> Notation:
    """What a training column of dates shows."""
    start = dates.first_year(column.values)
    words = repeated_words(column, dates.is_date(column.values))
    notation = Notation(blank_words=words, day_first=day_first, first_year=start, local_time=True)
    return with_day_order(notation, column)


def with_day_order(notation: AnyNotation, column: Column) -> AnyNotation:
    """If no option and no earlier rows have settled the order, these rows may."""
    if notation.day_first is not None:
        return notation
    if "day first" not in column.memo:
        column.memo["day first"] = dates.shows_day_first(column.values)
    return replace(notation, day_first=column.memo["day first"])


def read_numbers(column: Column, notation: Notation) -> np.ndarray:
    """(rows,) with NaN where blank. Integers keep their type."""
    if column.is_text:
        numbers = _value_numbers(column, notation)
        if notation.rescale:
            numbers[is_percentage(column.values) != notation.percent] *= notation.rescale
        numbers = numbers[column.rows]
    else:
        numbers = _typed_numbers(column)
        if notation.percent and notation.rescale:
            numbers = numbers * notation.rescale
    if numbers.dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"{column.where(int(infinite.argmax()))}: the number is infinite. "
            "Make it finite or leave it blank."
        )
    return numbers


def with_scale(notation: AnyNotation, column: Column) -> AnyNotation:
    """Beside 55%, a bare 55 and a bare 0.55 both mean 55%. Only their size tells which is used."""
    if notation.rescale or not notation.magnitude or not (column.is_text or notation.percent):
        return notation
    odd = is_percentage(column.values) != notation.percent
    size = _magnitude(_value_numbers(column, notation)[odd]) if odd.any() else None
    if size is None:
        return notation
    factors = np.array([1, 0.01 if notation.percent else 100])
    misfits = np.abs(np.log(factors * size / notation.magnitude))
    return replace(notation, rescale=float(factors[misfits.argmin()]))


def read_times(column: Column, notation: Notation) -> dates.Times:
    """The column's distinct values as times, NaT where blank."""
    key = (notation.day_first, notation.first_year)
    if key not in column.memo:
        if notation.day_first is None:
            column.refuse(
                dates.needs_order(column.values),
                "may start with the day or the month. Pass --day-first or --no-day-first",
            )
        times = dates.to_times(column.values, *key)
        column.refuse(
            times.local.isna() & ~_is_blank(column, notation),
            "is not a date in the training file's form. Correct it or leave it blank; pass "
            f"--day-first or --no-day-first for its order, or --categorical {column.name!r}",
        )
        column.memo[key] = times
    return column.memo[key]


def _typed_numbers(column: Column) -> np.ndarray:
    if isinstance(column.cells.dtype, np.dtype):
        return column.cells.to_numpy()
    return column.cells.to_numpy(float, na_value=np.nan)


def _value_numbers(column: Column, notation: Notation) -> np.ndarray:
    mark = column.decimal or notation.decimal
    if mark is None and is_ambiguous(column.values, ".,").any():
        mark = decimal_mark(column.values)
        if mark is None and column.unclear_marks:
            column.refuse(is_ambiguous(column.values, column.unclear_marks), UNCLEAR_DECIMAL)
    same = (mark == ",") == (column.decimal == ",")
    numbers = column.value_numbers.copy() if same else to_numbers(column.values, mark)
    words = np.isnan(numbers)
    numbers[words] = [_TRUTH.get(word.lower(), np.nan) for word in column.values[words]]
    column.refuse(
        np.isnan(numbers) & ~_is_blank(column, notation),
        "is not a number. Correct it or leave it blank; if the column holds categories, "
        f"pass --categorical {column.name!r}",
    )
    return numbers


def _is_blank(column: Column, notation: Notation) -> np.ndarray:
    if not notation.blank_words:
        return column.blank
    keys = set(map(level_key, notation.blank_words))
    return column.blank | [level_key(value) in keys for value in column.values]


def _magnitude(numbers: np.ndarray) -> float | None:
    sizes = np.abs(numbers[:10_000].astype(float))  # enough to tell a factor of 100
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    return float(np.exp(np.log(sizes).mean())) if len(sizes) else None
