"""Deciding from its training values alone what a column is, and what to derive from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.columns import steps
from foldwise.columns.derivations import Derivation
from foldwise.columns.levels import code_names, find_levels, look_up
from foldwise.columns.words import has_word, word_steps
from foldwise.reading.column import Column
from foldwise.reading.dates import is_date, to_times
from foldwise.reading.notation import (
    Notation,
    date_notation,
    number_notation,
    read_numbers,
    repeated_words,
)
from foldwise.reading.numerals import decimal_mark, to_numbers
from foldwise.reading.patterns import extract, matches
from foldwise.reading.spelling import level_key

_MANY_LEVELS = 100  # with fewer, a label is worth more whole than in parts
_MOST_BLANK_WORDS = 5
_NEARLY_ALL = 0.95
# Years, yyyymm, yyyymmdd and Unix times: they repeat as codes do, but their order matters.
_CALENDAR_RANGES = [(0, 2200), (190001, 210012), (19000101, 21001231), (5e8, 3e9), (5e11, 3e12)]
_PLAIN = Notation()


@dataclass(frozen=True)
class Feature:
    """A table column to be. Numbers have no levels."""

    step: str
    levels: list[str] | None = None
    notation: Notation = _PLAIN

    def at(self, places: list[int]) -> Derivation:
        return Derivation(self.step, places, **vars(self.notation))


def features_of(column: Column, declared: str | None, day_first: bool | None) -> list[Feature]:
    """`declared` is "number", "category" or None. A column that tells nothing gives nothing."""
    has_numbers = not column.is_text or _has_digits(column)
    if declared == "category":
        if has_numbers and not _words_among_numbers(column).any():
            return _category("code", code_names(column), column)
        return _category("text", column.values, column)
    if declared is None and has_numbers and holds_dates(column):
        return _varying(column, list(steps.DATE_STEPS), date_notation(column, day_first))
    if declared == "number" or not column.is_text or (has_numbers and _holds_numbers(column)):
        return _of_numbers(column, may_be_codes=declared is None)
    whole = _category("text", column.values, column)
    if not whole:
        return []
    size = len(whole[0].levels or [])
    quantity = _quantity(column) if has_numbers else []
    if size <= _MANY_LEVELS and (size <= 20 or size <= len(column) / 2):
        return whole + quantity
    whole = whole if _repeats(column, column.values, whole[0]) else []
    if quantity:
        return whole + quantity
    parts = _varying(column, ["length", "words"]) + _text_parts(column, size)
    return whole + parts + _words(column, parts)


def _has_digits(column: Column) -> bool:
    """Most categories have none, and need no closer look."""
    return len(column.values) > 50 or any(map(str.isdigit, "".join(column.values)))


def _category(step: str, values: np.ndarray, column: Column) -> list[Feature]:
    levels = find_levels(values, column.counts)
    return [Feature(step, levels)] if len(levels) > 1 else []


def _is_constant(numbers: np.ndarray) -> bool:
    return bool(np.isnan(numbers).all() if np.isnan(numbers[0]) else (numbers == numbers[0]).all())


def _varying(column: Column, names: list[str], notation: Notation = _PLAIN) -> list[Feature]:
    return [
        Feature(step, notation=notation)
        for step in names
        if not _is_constant(steps.number_step(step, column, notation))
    ]


def _words_among_numbers(column: Column) -> np.ndarray:
    return np.isnan(column.value_numbers) & ~column.blank


def _holds_numbers(column: Column) -> bool:
    """True also for numbers with a stray word, so that the word is reported and not learnt."""
    is_number, is_word = ~np.isnan(column.value_numbers), _words_among_numbers(column)
    if not (is_number.any() and is_word.any()):
        return bool(is_number.any())
    word_counts, share = column.counts[is_word], column.share(is_number)
    if _has_words_for_blanks(column, is_number):
        return True
    few_words = word_counts.sum() == 1 or (len(word_counts) <= 3 and is_number.sum() > 30)
    is_measured = column.share(column.is_fraction) > 0.5
    return bool(share > 0.99 or (share > 0.7 and (few_words or is_measured)))


def _has_words_for_blanks(column: Column, is_value: np.ndarray) -> bool:
    """Whether all else is a few words such as "Not available", and not the "3+" of 0, 1, 2, 3+."""
    others = column.values[~is_value & ~column.blank]
    if len(others) > _MOST_BLANK_WORDS:
        return False
    fewest_values = 10 if any(map(str.isdigit, "".join(others))) else 5
    if is_value.sum() < max(fewest_values, 4 * len(others)):
        return False
    return len(repeated_words(column, is_value)) == len(set(map(level_key, others)))


def _of_numbers(column: Column, may_be_codes: bool) -> list[Feature]:
    notation = number_notation(column)
    numbers = read_numbers(column, notation)
    if _is_constant(numbers):
        return []
    features = [Feature("number", notation=notation)]
    if may_be_codes and are_codes(numbers):
        return _category("code", code_names(column), column) + features
    if notation.blank_words and np.isnan(column.value_numbers).sum() > 1:
        # "Refused", "Not asked" and an empty cell may tell different things.
        return features + _category("word", steps.text_step("word", column), column)
    return features


def are_codes(numbers: np.ndarray) -> bool:
    """Whether integers may be names: large, not round, and as common as their neighbours are not.

    For a measured amount, neighbouring values have counts a and b that differ only by chance, so
    (a - b)^2 / (a + b) averages 1. Neighbouring codes are unrelated, so theirs is far larger.
    """
    if np.count_nonzero(numbers < 1000) > len(numbers) / 10:
        return False
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() < -1 or (numbers != np.floor(numbers)).any():
        return False
    values, counts = np.unique(numbers, return_counts=True)
    if not 10 <= len(values) <= len(numbers) / 2:
        return False
    if any(low <= values[0] and values[-1] <= high for low, high in _CALENDAR_RANGES):
        return False
    last_digits = np.bincount((values % 10).astype(int), minlength=10) / len(values)
    if last_digits.max() > 0.35 or last_digits[[0, 5]].sum() > 0.5:
        return False
    # People favour round amounts, and the commonest value may have filled the blanks.
    counts = counts[(values % 50 != 0) & (np.arange(len(counts)) != counts.argmax())]
    return bool(np.mean(np.diff(counts) ** 2 / (counts[1:] + counts[:-1])) > 2)


def holds_dates(column: Column) -> bool:
    if not column.is_text:
        opening = read_numbers(column, _PLAIN)[:100].astype(float)
        if not ((opening >= 19000101) & (opening <= 20991231)).any():
            return False
    if not (opening := is_date(column.values[:100])).any():
        return False
    if column.values[opening.argmax()].removesuffix(".0").isdigit():
        # 20200131 is a date, unless any other value is just a number.
        return bool((to_times(column.values, None, 0).local.notna() | column.blank).all())
    found = is_date(column.values)
    return column.share(found) >= _NEARLY_ALL or _has_words_for_blanks(column, found)


def _quantity(column: Column) -> list[Feature]:
    """The number in "2 weeks", "12,500 km" or "Rs. 300"."""
    if len(column.values) < 4 or not matches(column.values[:100], steps.FIGURE).any():
        return []
    parts = extract(column.values, steps.FIGURE)
    if column.share(~np.isnan(to_numbers(parts["amount"]))) < _NEARLY_ALL:
        return []
    units = set(steps.units(parts["unit"])) - {""}
    if len(units) <= 1:
        mark = column.decimal or decimal_mark(parts["amount"])
        return _varying(column, ["figure"], Notation(decimal=mark))
    return _varying(column, ["days"]) if units <= set(steps.DAYS_IN) else []


def _repeats(column: Column, values: np.ndarray, category: Feature) -> bool:
    """Whether enough rows share their level with another for anything to be learnt."""
    levels = category.levels or []
    rows = np.bincount(look_up(values, levels), column.counts)[levels[0] == "" :]
    return bool(rows[rows > 1].sum() >= 0.2 * rows.sum())


def _pieces(column: Column) -> list[str]:
    """The steps that cut this column's text where it has its joints."""
    if column.share(matches(column.values, f".[{steps.PUNCTUATION}].")) > 0.4:
        return list(steps.PARTS)
    if column.share(matches(column.values, r"^\pL+\d+$")) > 0.8:
        return list(steps.LETTERS_AND_DIGITS)
    return list(steps.WORDS) if column.share(matches(column.values, r"\s")) > 0.1 else []


def _text_parts(column: Column, whole_levels: int) -> list[Feature]:
    features, earlier = [], [column.values]
    for step in _pieces(column):
        values = steps.text_step(step, column)
        if any(column.share(values == other) > _NEARLY_ALL for other in earlier):
            continue
        earlier.append(values)
        is_number = ~np.isnan(steps.number_step(step, column, _PLAIN))
        if column.share(is_number) > _NEARLY_ALL * column.share(values != ""):
            if len(pd.unique(values)) < _NEARLY_ALL * len(column):  # else an id by another name
                features += _varying(column, [step])
            continue
        features += [
            part
            for part in _category(step, values, column)
            if len(part.levels or []) < whole_levels and _repeats(column, values, part)
        ]
    return features


def _words(column: Column, parts: list[Feature]) -> list[Feature]:
    """The common words, but for those that always stand where a part already has them."""
    pieces = [steps.text_step(part.step, column) for part in parts if part.levels]
    features = []
    for step in word_steps(column):
        word, found = step.split(" ", 1)[1], np.flatnonzero(has_word(step, column))[:100]
        shares = [np.mean([piece.lower() == word for piece in own[found]]) for own in pieces]
        if max(shares, default=0) < _NEARLY_ALL:
            features.append(Feature(step, ["no", "yes"]))
    return features
