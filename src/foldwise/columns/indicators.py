"""Recovering categories from runs of 0/1 columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.columns.table import UNSEEN
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.notation import Notation, read_numbers
from foldwise.reading.spelling import common_prefix, level_key, numbered, text_key

_CONVINCING_ROWS = 30  # in fewer, unrelated flags may exclude each other by chance
_SHORT_NAME = 28


@dataclass(frozen=True)
class OneHot:
    """A category that a file holds as one 0/1 column for each level."""

    name: str
    places: list[int]
    levels: list[str]


def find_groups(columns: Mapping[int, Column]) -> list[OneHot]:
    """Find runs of neighbouring columns in which every row has exactly one 1.

    All-zero columns join no group: a test row that has its 1 there has an unseen level.
    """
    flags = {place: _ones(column) for place, column in columns.items()}
    places = [place for place, ones in flags.items() if ones is None or ones.any()]
    uses = Counter(text_key(column.name) for column in columns.values())
    groups, start = [], 0
    while start < len(places):
        run = _exclusive_run(places[start:], flags)
        if run:
            groups.append(_group({place: columns[place] for place in run}, uses))
        start += len(run) or 1
    return groups


def _ones(column: Column) -> np.ndarray | None:
    """(rows,) marks on the 1s, or None if the column is not a flag."""
    if len(column) < _CONVINCING_ROWS:
        return None
    if column.is_text:
        if len(column.values) > 8:
            return None
        words = {value.lower() for value in column.values}
        if not (words <= {"true", "false"} or _are_digits(column)):
            return None
    numbers = read_numbers(column, Notation())
    ones = numbers == 1
    return ones if np.count_nonzero(numbers) == np.count_nonzero(ones) else None


def _are_digits(column: Column) -> bool:
    return column.values[0][:1].isdigit() and bool(np.isin(column.value_numbers, (0, 1)).all())


def _exclusive_run(places: list[int], flags: Mapping[int, np.ndarray | None]) -> list[int]:
    """The first of `places`, up to where they give every row one 1; empty if they never do."""
    covered: np.ndarray = np.array(False)
    for length, place in enumerate(places, 1):
        ones = flags[place]
        if ones is None or (covered & ones).any():
            break
        covered = covered | ones
        if covered.all():
            return places[:length] if length > 1 else []
    return []


def _group(columns: dict[int, Column], uses: Counter[str]) -> OneHot:
    names, places = [column.name for column in columns.values()], list(columns)
    prefix = common_prefix(names).rstrip("0123456789")
    if not all(name[len(prefix) :].isdigit() for name in names):
        prefix = prefix[: max(map(prefix.rfind, "_=:.")) + 1]
    name = prefix.rstrip("_=:. ")
    if name:
        names = [own[len(prefix) :].strip() for own in names]
    levels = numbered(names)
    order = sorted(range(len(levels)), key=lambda level: (level_key(levels[level]), levels[level]))
    return OneHot(
        name or _name_by_example(columns, uses),
        [places[level] for level in order],
        [levels[level] for level in order],
    )


def _name_by_example(columns: dict[int, Column], uses: Counter[str]) -> str:
    """'Private etc.', after the commonest short level that no other column of the file shares."""
    telling = [
        column
        for column in columns.values()
        if uses[text_key(column.name)] == 1
        and len(column.name) <= _SHORT_NAME
        and any(map(str.isalpha, column.name))
    ]
    if not telling:
        return f"columns {min(columns) + 1}-{max(columns) + 1}"
    commonest = max(telling, key=lambda column: np.count_nonzero(read_numbers(column, Notation())))
    return f"{commonest.name} etc."


def group_codes(columns: list[Column]) -> np.ndarray:
    """Each row's level: the place of its 1 among `columns`. A row of 0s or blanks has none."""
    codes = np.full(len(columns[0]), UNSEEN, np.int32)
    for level, column in enumerate(columns):
        numbers = read_numbers(column, Notation())
        rows = np.flatnonzero(np.abs(numbers) > 0)
        if (wrong := (numbers[rows] != 1) | (codes[rows] != UNSEEN)).any():
            raise InputError(
                f"{column.where(rows[wrong.argmax()])}: in training, this column and its "
                "neighbours hold 0s and a single 1 in every row, but here they do not. "
                f"Correct the row, or train with --numeric {column.name!r}."
            )
        codes[rows] = level
    return codes
