"""Reading a table a column at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.contest.table import Columns, Table


def by_column(table: Table) -> Table:
    """The same table, stored so that each column is contiguous."""
    numbers = table.numbers
    numbers = numbers.tocsc() if sparse.issparse(numbers) else np.asfortranarray(numbers)  # type: ignore[union-attr]
    return replace(table, numbers=numbers, codes=np.asfortranarray(table.codes))


def number(table: Table, column: int) -> np.ndarray:
    if isinstance(table.numbers, np.ndarray):
        return table.numbers[:, column]
    return table.numbers[:, [column]].toarray()[:, 0]


def level_counts(table: Table, column: int) -> np.ndarray:
    """Rows by level. One more place at the end is where UNSEEN, being -1, looks things up."""
    return np.bincount(table.codes[:, column], minlength=len(table.columns.levels[column]) + 1)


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
    return pd.Index(keys).get_indexer(pd.Index(values, copy=False))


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
        values = number(table, column)
        return cls(column, True, quantiles(values[~np.isnan(values)], ranges)[:-1])

    @classmethod
    def of_category(cls, table: Table, column: int, min_rows: int) -> Self:
        return cls(column, False, np.flatnonzero(level_counts(table, column) >= min_rows))

    @property
    def count(self) -> int:
        return len(self.marks) + 1 + self.is_number

    def apply(self, table: Table) -> np.ndarray:
        if self.is_number:
            return np.searchsorted(np.append(self.marks, np.inf), number(table, self.column))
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


def quantiles(values: np.ndarray, pieces: int) -> np.ndarray:
    """Distinct values, the least and greatest among them, that cut `values` into equal shares.

    A value that fills many rows, such as an amount of 0, counts for one share only.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= pieces + 1:
        return distinct
    weight = counts.astype(float)
    for _ in range(6):
        weight = np.minimum(weight, weight.sum() / pieces)
    places = np.searchsorted(np.cumsum(weight), weight.sum() * np.arange(1, pieces) / pieces)
    return distinct[np.unique([0, *places, len(distinct) - 1])]
