"""Columns derived from one cell: the parts of a date, a quantity or a piece of text.

Saved models name these steps, so a step never changes its name or its meaning.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.column import Column
from foldwise.contest.numerals import to_numbers
from foldwise.contest.sheet import normalized
from foldwise.contest.threads import in_slices
from foldwise.contest.words import has_word

HAS = "has "  # followed by a word
PUNCTUATION = r",/_|;:.\-"
QUANTITY = r"^(?P<amount>[+-]?\d+(?:\.\d+)?) ?(?P<unit>\pL[\pL/]*)$"
DAYS_IN = {
    "second": 1 / 86400,
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 365.25 / 12,
    "year": 365.25,
}

DATE_STEPS: dict[str, Callable[[pd.DatetimeIndex], pd.Index]] = {
    "time": lambda times: (times - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1),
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


def _extract(values: pa.Array, pattern: str, group: str) -> pa.Array:
    found = in_slices(partial(pc.extract_regex, pattern=pattern), values)
    return pc.struct_field(found, group).fill_null("")


def units(values: pa.Array) -> pa.Array:
    """'2 Years' -> 'year'."""
    return pc.replace_substring_regex(
        pc.utf8_lower(_extract(values, QUANTITY, "unit")), r"\Bs$", ""
    )


def text_step(step: str, column: Column) -> pa.Array:
    """The step's text for each of the column's distinct values."""
    if step == "text":
        return column.values
    if step.startswith(HAS):
        return has_word(column, step.removeprefix(HAS))
    return pc.utf8_trim_whitespace(_extract(column.values, _PATTERNS[step], "piece"))


def number_step(step: str, column: Column) -> np.ndarray:
    """The step's number for each of the column's distinct values."""
    values = column.values
    if step in DATE_STEPS:
        return np.asarray(DATE_STEPS[step](column.value_times), float)
    if step == "length":
        return np.asarray(pc.utf8_length(normalized(values)), float)
    if step == "words":
        gaps = np.asarray(pc.list_value_length(pc.utf8_split_whitespace(values)), float)
        return np.asarray(gaps * np.asarray(pc.not_equal(values, "")))
    if step == "amount":
        return to_numbers(_extract(values, QUANTITY, "amount"))
    if step == "days":
        days = pa.array(DAYS_IN.values()).take(pc.index_in(units(values), pa.array(list(DAYS_IN))))
        return np.asarray(number_step("amount", column) * np.asarray(days, float))
    return finite_numbers(text_step(step, column))


def finite_numbers(values: pa.Array) -> np.ndarray:
    numbers = to_numbers(values)
    return np.where(np.isinf(numbers), np.nan, numbers)
