"""Recovering categories from runs of 0/1 columns."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from foldwise.columns.table import UNSEEN
from foldwise.contest.column import Column
from foldwise.contest.sheet import common_prefix, numbered
from foldwise.contest.threads import for_columns
from foldwise.errors import InputError

_CONVINCING_ROWS = 30  # in fewer, unrelated flags may exclude each other by chance
_SHORT_NAME = 28


@dataclass(frozen=True)
class Group:
    name: str
    places: list[int]
    levels: list[str]


def find_groups(columns: list[Column]) -> list[Group]:
    """Find runs of neighbouring columns in which every row has exactly one 1.

    All-zero columns join no group: a test row that has its 1 there has an unseen level.
    """
    rows = len(columns[0].sheet) if columns else 0
    if rows < _CONVINCING_ROWS:
        return []
    found = zip(columns, for_columns([partial(_ones, one) for one in columns], rows), strict=True)
    flags = [(column, ones) for column, ones in found if ones is None or ones.any()]
    everyone = np.packbits(np.ones(rows, bool))
    groups, start = [], 0
    while start < len(flags):
        covered, end = np.zeros_like(everyone), start
        while (
            end < len(flags) and (ones := flags[end][1]) is not None and not (covered & ones).any()
        ):
            covered |= ones
            end += 1
        if end - start > 1 and np.array_equal(covered, everyone):
            groups.append(_group([column for column, _ in flags[start:end]]))
            start = end
        else:
            start += 1
    return groups


def _ones(column: Column) -> np.ndarray | None:
    """One bit a row, or None if the column is not a flag."""
    if column.is_text:
        if len(column.values) > 8:
            return None
        words = set(pc.ascii_lower(column.values).to_pylist())
        if not (words <= {"true", "false"} or np.isin(column.value_numbers, (0, 1)).all()):
            return None
    elif column.cells[0].as_py() not in (0, 1):
        return None
    numbers = column.numbers()
    ones = numbers == 1
    return np.packbits(ones) if np.count_nonzero(numbers) == np.count_nonzero(ones) else None


def _group(columns: list[Column]) -> Group:
    names = [column.name for column in columns]
    prefix = common_prefix(names).rstrip("0123456789")
    if not all(name[len(prefix) :].isdigit() for name in names):
        prefix = prefix[: max(map(prefix.rfind, "_=:.")) + 1]
    name = prefix.rstrip("_=:. ")
    if name:
        names = [own[len(prefix) :].strip() for own in names]
    levels = numbered(names)
    order = sorted(range(len(levels)), key=lambda level: (levels[level].lower(), levels[level]))
    return Group(
        name or _name_by_example(columns),
        [columns[level].place for level in order],
        [levels[level] for level in order],
    )


def _name_by_example(columns: list[Column]) -> str:
    """'Private etc.', after the commonest short level that no other column of the file shares."""
    reader = columns[0].sheet.reader
    telling = [
        column
        for column in columns
        if len(reader.places_by_key[reader.keys[column.place]]) == 1
        and len(column.name) <= _SHORT_NAME
        and any(map(str.isalpha, column.name))
    ]
    if not telling:
        return f"columns {columns[0].place + 1}-{columns[-1].place + 1}"
    return f"{max(telling, key=lambda column: np.count_nonzero(column.numbers())).name} etc."


def group_codes(columns: list[Column]) -> np.ndarray:
    """Each row's level: the place of its 1 among `columns`."""
    sheet = columns[0].sheet
    narrow = np.min_scalar_type(len(columns))
    codes, ones = np.zeros(len(sheet), narrow), np.zeros(len(sheet), narrow)
    for level, column in enumerate(columns, 1):
        numbers = column.numbers()
        is_one = numbers == 1
        ones += is_one
        codes += is_one * narrow.type(level)
        wrong = ((numbers != 0) & ~is_one) | (ones > 1)
        if wrong.any():
            raise InputError(
                f"{sheet.where(int(wrong.argmax()), column.place)}: in training, this column and "
                "its neighbours hold 0s and a single 1 in every row, but here they do not. "
                f"Correct the row, or train with --numeric {column.name!r}."
            )
    return np.where(ones, codes.astype(np.int32) - 1, UNSEEN)
