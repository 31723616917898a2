"""What trees are given: numbers and level codes as they are, and summaries of many-valued columns.

Splitting thousands of levels into two sets mostly fits noise. Such a category is given instead as
each level's count and target encoding; so is a number whose exact values matter.
"""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.columns.table import Columns, Table
from foldwise.features.access import commonest, find, level_counts, number, tally
from foldwise.features.repeats import are_jagged, main_outputs, often_repeated
from foldwise.features.sample import Sample
from foldwise.features.target_encoding import target_encoding

_FEW_LEVELS = 64
_PARTS = 10
_MAX_SUMMARISED_NUMBERS = 200
_MAX_VALUES = 20_000
_MAX_SPARSE_COLUMNS = 2000


@dataclass(frozen=True)
class Lookup:
    """`values` has a row for each of `keys`, a number's values or a category's codes, and a last
    row for all others.
    """

    column: int
    is_number: bool
    keys: np.ndarray
    values: np.ndarray

    def places(self, table: Table) -> np.ndarray:
        own = number(table, self.column) if self.is_number else table.codes[:, self.column]
        return find(self.keys, own) % (len(self.keys) + 1)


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
        return self.assemble(table, [one.values[one.places(table)] for one in self.lookups])

    def assemble(self, table: Table, looked_up: list[np.ndarray]) -> np.ndarray:
        numbers = table.numbers
        if len(self.numbers) < numbers.shape[1]:
            numbers = numbers[:, self.numbers]
        if not len(self.categories) and not looked_up:
            return numbers
        return np.hstack([numbers, table.codes[:, self.categories], *looked_up])

    def sources(self, columns: Columns) -> list[str]:
        names = [columns.numbers[column] for column in self.numbers]
        names += [columns.categories[column] for column in self.categories]
        for one in self.lookups:
            name = (columns.numbers if one.is_number else columns.categories)[one.column]
            names += [name] * one.values.shape[1]
        return names


def fit_tree_inputs(sample: Sample) -> tuple[TreeInputs, np.ndarray]:
    """Return the fitted inputs and the matrix of these training rows."""
    table, targets = sample.table, main_outputs(sample.targets)
    numbers, blank = np.arange(table.numbers.shape[1]), np.empty(0)
    categories, summarised = [], []
    if not isinstance(table.numbers, np.ndarray):
        filled = np.bincount(table.numbers.indices, minlength=len(numbers))
        numbers = commonest(filled, 1, _MAX_SPARSE_COLUMNS)
    elif len(numbers) <= _MAX_SUMMARISED_NUMBERS:
        for column in numbers.tolist():
            checkpoint()
            distinct, counts = tally(number(table, column))
            repeated = distinct[often_repeated(counts, _MAX_VALUES)]
            if are_jagged(repeated, number(table, column), targets):
                summarised.append(Lookup(column, True, repeated, blank))
    for column in range(table.codes.shape[1]):
        levels = np.flatnonzero(level_counts(table, column))
        if len(levels) > _FEW_LEVELS:
            summarised.append(Lookup(column, False, levels, blank))
        elif len(levels) > 1:
            categories.append(column)

    part = sample.deck.deal(_PARTS, np.random.default_rng(sample.seed))
    in_time_order = sample.deck.moments is not None
    lookups, looked_up = [], []
    for one in summarised:
        checkpoint()
        by_key, by_row = target_encoding(
            one.places(table), len(one.keys) + 1, targets, sample.weight, part, in_time_order
        )
        lookups.append(replace(one, values=by_key))
        looked_up.append(by_row)
    inputs = TreeInputs(numbers, np.array(categories, dtype=int), lookups)
    return inputs, inputs.assemble(table, looked_up)
