"""Columns derived from one cell: the parts of a date, a quantity or a piece of text.

Saved models name these steps, so a step never changes its name or its meaning.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from foldwise.reading.column import Column
from foldwise.reading.notation import Notation, read_times, with_day_order
from foldwise.reading.numerals import to_numbers
from foldwise.reading.patterns import extract

PUNCTUATION = r",/_|;:.\-"
QUANTITY = r"^(?P<amount>[+-]?\d+(?:\.\d+)?) ?(?P<unit>\pL[\pL/]*)$"
FIGURE = (
    r"^(?i:(?:rs|rp|kr|usd|eur|gbp|inr|cny|rmb|jpy|chf|cad|aud|brl|[a-z]{1,2}\$)\.? ?)?"
    r"(?P<amount>[+-]?\d+(?:[.,]\d+)*) ?(?P<unit>[\pL°℃][\pL/²³]*)?$"
)
DAYS_IN = {
    "second": 1 / 86400,
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 365.25 / 12,
    "year": 365.25,
}

DATE = "date"  # a category, unlike the steps below
DATE_STEPS: dict[str, Callable[[pd.DatetimeIndex], pd.Index]] = {
    "time": lambda times: (times - pd.Timestamp("1970-01-01").as_unit("us")) / pd.Timedelta(days=1),
    "year": lambda times: times.year,
    "month": lambda times: times.month,
    "day of year": lambda times: times.day_of_year,
    "weekday": lambda times: times.day_of_week,
    "hour of day": lambda times: times.hour + times.minute / 60,
    "minute": lambda times: times.minute,
}


def _pieces(noun: str, gap: str) -> dict[str, str]:
    return {
        f"first {noun}": f"^[{gap}]*(?P<piece>[^{gap}]+)",
        f"second {noun}": f"^[{gap}]*[^{gap}]+[{gap}]+(?P<piece>[^{gap}]+)",
        f"last {noun}": f"(?P<piece>[^{gap}]+)[{gap}]*$",
    }


PARTS = _pieces("part", PUNCTUATION)
WORDS = _pieces("word", r"\s")
LETTERS_AND_DIGITS = {"letters": r"^(?P<piece>\pL+)", "digits": r"(?P<piece>\d+)"}
_PATTERNS = PARTS | WORDS | LETTERS_AND_DIGITS


def units(words: np.ndarray) -> list[str]:
    """'Years' -> 'year'."""
    return [re.sub(r"\Bs$", "", word.lower()) for word in words]


def text_step(step: str, column: Column) -> np.ndarray:
    """The step's text for each of the column's distinct values."""
    if step == "text":
        return column.values
    if step == "word":  # in place of a number
        return np.where(np.isnan(column.value_numbers), column.values, "a number")
    if step not in column.memo:
        pieces = extract(column.values, _PATTERNS[step])["piece"]
        column.memo[step] = np.array([piece.strip() for piece in pieces], object)
    return column.memo[step]


def date_step(column: Column, notation: Notation) -> np.ndarray:
    """The day of each of the column's distinct values, as 2020-01-31, or "" if it is blank."""
    days = read_times(column, with_day_order(notation, column)).local.to_numpy("datetime64[D]")
    return np.where(np.isnat(days), "", np.datetime_as_string(days)).astype(object)


def number_step(step: str, column: Column, notation: Notation) -> np.ndarray:
    """The step's number for each of the column's distinct values."""
    values = column.values
    if step in DATE_STEPS:
        times = read_times(column, notation)
        is_local = notation.local_time and step != "time"
        return np.asarray(DATE_STEPS[step](times.local if is_local else times.utc), float)
    if step == "length":
        return np.array([len(unicodedata.normalize("NFKD", value)) for value in values], float)
    if step == "words":
        return np.array([len(value.split()) for value in values], float)
    if step == "figure":
        return to_numbers(extract(values, FIGURE)["amount"], column.decimal or notation.decimal)
    if step == "amount":
        return to_numbers(extract(values, QUANTITY)["amount"])
    if step == "days":
        days = np.array(
            [DAYS_IN.get(unit, np.nan) for unit in units(extract(values, QUANTITY)["unit"])]
        )
        return np.asarray(number_step("amount", column, notation) * days)
    numbers = to_numbers(text_step(step, column))
    return np.where(np.isinf(numbers), np.nan, numbers)
