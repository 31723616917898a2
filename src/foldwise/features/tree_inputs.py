"""What trees are given: numbers and level codes as they are, and summaries of many-levelled ones.

Splitting thousands of levels into two sets mostly fits noise. Such a category is given instead as
how common each level is and as its class rates. A training row's rates come from other rows only,
or the trees would read the label back out of them.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.contest.table import Columns, Table
from foldwise.features.access import commonest, level_counts

_FEW_LEVELS = 64
_COUNTED_ABOVE = 16
_PRIOR_ROWS = 5.0
_PARTS = 10
_MAX_RATES = 8
_MAX_SPARSE_COLUMNS = 2000


@dataclass(frozen=True)
class Lookup:
    """`values` has a row for each level of one category, and a last row for unseen levels."""

    column: int
    values: np.ndarray


@dataclass(frozen=True)
class TreeInputs:
    numbers: np.ndarray
    categories: np.ndarray
    lookups: list[Lookup]

    @property
    def categorical(self) -> tuple[int, ...]:
        """Which of the matrix's columns are level codes."""
        return tuple(range(len(self.numbers), len(self.numbers) + len(self.categories)))

    def transform(self, table: Table) -> np.ndarray:
        return self.assemble(
            table, [one.values[table.codes[:, one.column]] for one in self.lookups]
        )

    def assemble(self, table: Table, looked_up: list[np.ndarray]) -> np.ndarray:
        numbers = table.numbers
        if len(self.numbers) < numbers.shape[1]:
            numbers = numbers[:, self.numbers]
        if not len(self.categories) and not looked_up:
            return numbers
        return np.hstack([numbers, table.codes[:, self.categories], *looked_up])

    def sources(self, columns: Columns) -> list[str]:
        categories = [
            *self.categories,
            *(one.column for one in self.lookups for _ in range(one.values.shape[1])),
        ]
        return [columns.numbers[c] for c in self.numbers] + [
            columns.categories[c] for c in categories
        ]


def fit_tree_inputs(table: Table, y: np.ndarray, seed: int) -> tuple[TreeInputs, np.ndarray]:
    """Return the fitted inputs and the matrix of these training rows."""
    numbers = np.arange(table.numbers.shape[1])
    if not isinstance(table.numbers, np.ndarray):
        filled = np.bincount(table.numbers.indices, minlength=len(numbers))
        numbers = commonest(filled, 1, _MAX_SPARSE_COLUMNS)
    class_counts = np.bincount(y)
    rated = [1] if len(class_counts) == 2 else commonest(class_counts, 1, _MAX_RATES)
    hits = y[:, None] == np.asarray(rated)
    part = np.random.default_rng(seed).permutation(len(y)) % _PARTS

    categories, lookups, looked_up = [], [], []
    for column, codes in enumerate(np.asfortranarray(table.codes).T):
        counts = level_counts(table, column)
        levels = np.count_nonzero(counts)
        if 1 < levels <= _FEW_LEVELS:
            categories.append(column)
        if levels > _FEW_LEVELS:
            rates, own_rates = _class_rates(codes, len(counts), hits, part)
            # A training row must not count itself, as no new row does.
            lookups.append(Lookup(column, np.column_stack([counts, rates])))
            looked_up.append(np.column_stack([counts[codes] - 1, own_rates]))
    inputs = TreeInputs(numbers, np.array(categories, dtype=int), lookups)
    return inputs, inputs.assemble(table, looked_up)


def _class_rates(
    codes: np.ndarray, levels: int, hits: np.ndarray, part: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Smoothed rates by level from all rows, and by row from the rows of the other parts."""
    prior = hits.mean(axis=0)

    def rates(rows: np.ndarray) -> np.ndarray:
        sums = [np.bincount(codes[rows], hit, levels) for hit in hits[rows].T]
        counts = np.bincount(codes[rows], minlength=levels)
        return (np.column_stack(sums) + _PRIOR_ROWS * prior) / (counts[:, None] + _PRIOR_ROWS)

    own = np.empty(hits.shape)
    for index in range(_PARTS):
        own[part == index] = rates(part != index)[codes[part == index]]
    return rates(part >= 0), own
