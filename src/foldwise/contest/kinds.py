"""Deciding from its training values alone what a column is, and what to derive from it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest import dates, steps
from foldwise.contest.column import Column
from foldwise.contest.levels import Levels, code_names, find_levels, levels_of
from foldwise.contest.numerals import matches, may_be_numbers
from foldwise.contest.schema import Recipe
from foldwise.contest.words import common_words

_MANY_LEVELS = 100  # with fewer, a label is worth more whole than in parts
_NEARLY_ALL = 0.95
# Years, yyyymm, yyyymmdd and Unix times: they repeat as codes do, but their order matters.
_CALENDAR_RANGES = [(0, 2200), (190001, 210012), (19000101, 21001231), (5e8, 3e9), (5e11, 3e12)]


@dataclass(frozen=True)
class Feature:
    """A table column to be. Numbers have no levels."""

    name: str
    recipe: Recipe
    levels: list[str] | None = None


def features_of(column: Column, declared: str | None) -> list[Feature]:
    """`declared` is "number", "category" or None. A column that tells nothing gives nothing."""
    if declared == "number" or not column.is_text or _holds_numbers(column, declared):
        numbers = column.numbers()
        if len(column.values) == 1 if declared == "category" else _is_constant(numbers):
            return []
        if declared == "category" or (declared is None and are_codes(numbers)):
            return [_feature(column, "code", find_levels(code_names(column), column.counts))]
        return [_feature(column, "number")]
    if declared is None and holds_dates(column):
        return _varying(column, list(steps.DATE_STEPS))
    levels = levels_of(column)
    if (size := len(levels.names)) < 2:
        return []
    whole = [_feature(column, "text", levels)]
    if declared:
        return whole
    if step := _quantity_step(column):
        return whole + _varying(column, [step])
    if size <= _MANY_LEVELS and (size <= 20 or size <= len(column.sheet) / 2):
        return whole
    return (whole if _repeats(levels) else []) + _text_parts(column, size) + _words(column)


def _feature(column: Column, step: str, levels: Levels | None = None) -> Feature:
    name = column.name or f"column {column.place + 1}"
    day_first = column.day_first if step in steps.DATE_STEPS else None
    recipe = Recipe(step, [column.place], day_first)
    if step not in ("number", "code", "text"):
        name = f"{name}: {step}"
    if levels is None:
        return Feature(name, recipe)
    column.derived[step] = levels.codes
    return Feature(name, recipe, levels.names)


def _is_constant(numbers: np.ndarray) -> bool:
    return bool(np.isnan(numbers).all() if np.isnan(numbers[0]) else (numbers == numbers[0]).all())


def _varying(column: Column, number_steps: list[str]) -> list[Feature]:
    return _kept(column, {step: steps.number_step(step, column) for step in number_steps})


def _kept(column: Column, numbers: dict[str, np.ndarray]) -> list[Feature]:
    """The steps whose `numbers` are not constant."""
    varying = {step: values for step, values in numbers.items() if not _is_constant(values)}
    column.derived |= varying
    return [_feature(column, step) for step in varying]


def _share(column: Column, chosen: np.ndarray) -> float:
    """The share of the filled cells that hold one of the `chosen` values."""
    if not chosen.any():
        return 0.0
    filled = ~column.blank
    return float(column.counts @ (chosen & filled) / max(column.counts @ filled, 1))


def _nearly_all(column: Column, pattern: str) -> bool:
    return _share(column, matches(column.values, pattern)) >= _NEARLY_ALL


def _holds_numbers(column: Column, declared: str | None) -> bool:
    """True also for numbers with a stray word, so that the word is reported and not learnt."""
    is_number = ~np.isnan(column.value_numbers)
    if not is_number.any():
        return False
    is_word = ~is_number & ~column.blank
    if not is_word.any() or declared:
        return not is_word.any()
    share, strays = _share(column, is_number), column.counts[is_word].sum()
    few_words = is_word.sum() <= 3 and is_number.sum() > 30
    is_measured = (
        _share(column, np.nan_to_num(column.value_numbers, posinf=0, neginf=0) % 1 != 0) > 0.5
    )
    return bool(share > 0.99 or (share > 0.7 and (strays == 1 or few_words or is_measured)))


def are_codes(numbers: np.ndarray) -> bool:
    """Whether integers are names: large, not round, and as common as their neighbours are not.

    For a measured amount, neighbouring values have counts a and b that differ only by chance, so
    (a - b)^2 / (a + b) averages 1. Neighbouring codes are unrelated, so theirs is far larger.
    """
    if numbers.dtype.itemsize == 1 or np.count_nonzero(numbers < 1000) > len(numbers) / 10:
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
    is_round = values % 50 == 0
    if last_digits.max() > 0.35 or last_digits[[0, 5]].sum() > 0.5:
        return False
    values, counts = values[~is_round], counts[~is_round]  # people favour round amounts
    return bool(np.mean(np.diff(counts) ** 2 / (counts[1:] + counts[:-1])) > 2)


def holds_dates(column: Column) -> bool:
    """Also settles the column's `day_first`, from its values if no option has."""
    if not _nearly_all(column, dates.DATE_HINT) or not _nearly_all(column, dates.DATE):
        return False
    if column.day_first is None:
        column.day_first = dates.shows_day_first(column.values)
    if column.day_first is None:
        column.refuse(
            dates.needs_order(column.values),
            "may start with the day or the month. Pass --day-first or --no-day-first",
        )
    return True


def _quantity_step(column: Column) -> str | None:
    if len(column.values) < 4 or _share(column, may_be_numbers(column.values)) < _NEARLY_ALL:
        return None
    if not _nearly_all(column, steps.QUANTITY):
        return None
    units = set(pc.unique(steps.units(column.values)).to_pylist()) - {""}
    return "amount" if len(units) == 1 else "days" if units <= set(steps.DAYS_IN) else None


def _repeats(levels: Levels) -> bool:
    """Whether enough rows share their level with another for anything to be learnt."""
    filled = levels.counts[1:] if levels.names[0] == "" else levels.counts
    return bool(filled[filled > 1].sum() >= 0.2 * filled.sum())


def _text_parts(column: Column, whole_levels: int) -> list[Feature]:
    if _share(column, matches(column.values, f".[{steps.PUNCTUATION}].")) > 0.4:
        pieces = steps.PARTS
    elif _share(column, matches(column.values, r"^\pL+\d+$")) > 0.8:
        pieces = steps.LETTERS_AND_DIGITS
    else:
        pieces = steps.WORDS if _share(column, matches(column.values, r"\s")) > 0.1 else {}
    features = _varying(column, ["length", "words"])
    earlier: list[pa.Array] = [column.values]
    for step in pieces:
        values = steps.text_step(step, column)
        if any(_nearly_same(column, values, other) for other in earlier):
            continue
        earlier.append(values)
        filled = np.asarray(pc.not_equal(values, ""))
        numbers = steps.finite_numbers(values)
        if _share(column, ~np.isnan(numbers)) > _NEARLY_ALL * _share(column, filled):
            # A serial number is an id by another name.
            serial = _NEARLY_ALL * len(column.sheet)
            if len(values) < serial or pc.count_distinct(values).as_py() < serial:
                features += _kept(column, {step: numbers})
            continue
        levels = find_levels(values, column.counts)
        if 1 < len(levels.names) < whole_levels and _repeats(levels):
            features.append(_feature(column, step, levels))
    return features


def _words(column: Column) -> list[Feature]:
    return [
        _feature(column, step, find_levels(steps.text_step(step, column), column.counts))
        for step in (steps.HAS + word for word in common_words(column))
    ]


def _nearly_same(column: Column, values: pa.Array, others: pa.Array) -> bool:
    return _share(column, np.asarray(pc.equal(values, others))) > _NEARLY_ALL
