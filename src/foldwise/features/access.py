"""Reading a table a column at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from foldwise.columns.table import Columns, Table
from foldwise.models.quantiles import quantiles

_SLAB_CELLS = 60_000


def by_column(table: Table) -> Table:
    """The same table, with each column contiguous even if it is sparse."""
    if isinstance(table.numbers, np.ndarray):
        return table
    return replace(table, numbers=table.numbers.tocsc())


def slabs(rows: int, columns: int) -> list[slice]:
    """Runs of columns small enough to stay in the cache through several passes."""
    step = max(_SLAB_CELLS // max(rows, 1), 1)
    return [slice(start, start + step) for start in range(0, max(columns, 1), step)]


def number(table: Table, column: int) -> np.ndarray:
    if isinstance(table.numbers, np.ndarray):
        return table.numbers[:, column]
    return table.numbers[:, [column]].toarray()[:, 0]


def level_counts(table: Table, column: int) -> np.ndarray:
    """Rows by level. One more place at the end is where UNSEEN, being -1, looks things up."""
    codes = table.codes[:, column]
    return np.bincount(codes[codes >= 0], minlength=len(table.columns.levels[column]) + 1)


def level_name(columns: Columns, column: int, code: int) -> str:
    return f"{columns.categories[column]} = {columns.levels[column][code] or '(blank)'}"


def commonest(counts: np.ndarray, at_least: float, at_most: int) -> np.ndarray:
    """The places, in order, of up to `at_most` counts that reach `at_least`."""
    places = np.flatnonzero(counts >= at_least)
    return np.sort(places[np.argsort(-counts[places], kind="stable")[:at_most]])


def find(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place among the sorted keys, or -1. NaN finds NaN."""
    if len(keys) == 0:
        return np.full(len(values), -1)
    if keys.dtype.kind == values.dtype.kind == "i" and 0 <= keys[0] <= keys[-1] < 4 * len(values):
        place = np.full(keys[-1] + 3, -1, np.int32)  # both ends catch what is out of range
        place[keys + 1] = np.arange(len(keys))
        return place.take(values + 1, mode="clip")
    return pd.Index(keys).get_indexer(pd.Index(values))


@dataclass(frozen=True)
class Cells:
    """One column cut into a few cells: a category's kept levels, or the ranges between cuts.

    The last cell holds the other levels, or the missing numbers.
    """

    column: int
    is_number: bool
    marks: np.ndarray

    @classmethod
    def of_number(cls, table: Table, column: int, ranges: int) -> Self:
        return cls(column, True, quantiles(*tally(number(table, column)), ranges)[:-1])

    @classmethod
    def of_category(cls, table: Table, column: int, min_rows: int) -> Self:
        return cls(column, False, np.flatnonzero(level_counts(table, column) >= min_rows))

    @property
    def count(self) -> int:
        return len(self.marks) + 1 + self.is_number

    def apply(self, table: Table) -> np.ndarray:
        if self.is_number:
            # With so few marks, counting those that a value is within beats searching them.
            within = number(table, self.column) <= np.append(self.marks, np.inf)[:, None]
            return len(within) - within.sum(axis=0, dtype=np.int32)
        cell = np.full(len(table.columns.levels[self.column]) + 1, len(self.marks), np.int32)
        cell[self.marks] = np.arange(len(self.marks))
        return cell.take(table.codes[:, self.column])

    def source(self, columns: Columns) -> str:
        return (columns.numbers if self.is_number else columns.categories)[self.column]

    def name(self, columns: Columns, cell: int) -> str:
        source = self.source(columns)
        if cell == self.count - 1:
            return f"{source} is {'missing' if self.is_number else 'rare'}"
        if not self.is_number:
            return level_name(columns, self.column, self.marks[cell])
        above = [f"> {self.marks[cell - 1]:g}"] if cell else []
        below = [f"≤ {self.marks[cell]:g}"] if cell < len(self.marks) else []
        return f"{source} {' and '.join(above + below) or 'is given'}"


def tally(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, without NaN, and the rows that each has."""
    distinct, counts = np.unique(values, return_counts=True)
    known = ~np.isnan(distinct)
    return distinct[known], counts[known]
