"""What trees are given: numbers and level codes as they are, and summaries of many-valued columns.

Splitting thousands of levels into two sets mostly fits noise. Such a category is given instead as
each level's count and target encoding; so is a number whose exact values matter. Pairs of such
columns get the same, where a screen shows that the pair says more than its two halves.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.columns.table import Columns, Table
from foldwise.features.access import commonest, find, level_counts, number, tally
from foldwise.features.leftovers import Leftovers
from foldwise.features.repeats import are_jagged, main_outputs, often_repeated
from foldwise.features.sample import Sample
from foldwise.features.target_encoding import target_encoding
from foldwise.models.thinning import thinned

_FEW_LEVELS = 64
_PARTS = 10
_MAX_SUMMARISED_NUMBERS = 200
_PAIR_ROWS = 1.25  # the least mean rows a pair; with fewer, a new row seldom finds its own
_MAX_VALUES = 20_000
_MAX_SPARSE_COLUMNS = 2000
# Bounds on the screen for pairs, which keep it to a small part of a fit.
_PAIRED_LOOKUPS, _SCREENED_COLUMNS, _SCREENED_CELLS = 7, 100, 16_000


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

    def source(self, columns: Columns) -> str:
        return (columns.numbers if self.is_number else columns.categories)[self.column]


@dataclass(frozen=True)
class PairLookup:
    """As a Lookup, but a key stands for a place in each of two lookups."""

    first: Lookup
    second: Lookup
    keys: np.ndarray
    values: np.ndarray

    def keys_of(self, table: Table) -> np.ndarray:
        first = self.first.places(table).astype(np.int64)
        return first * (len(self.second.keys) + 1) + self.second.places(table)

    def places(self, table: Table) -> np.ndarray:
        return find(self.keys, self.keys_of(table)) % (len(self.keys) + 1)


Summarised = TypeVar("Summarised", Lookup, PairLookup)


@dataclass(frozen=True)
class TreeInputs:
    numbers: np.ndarray
    categories: np.ndarray
    lookups: list[Lookup]
    pairs: list[PairLookup] = field(default_factory=list)

    @property
    def categorical(self) -> tuple[int, ...]:
        """Which of the matrix's columns are level codes."""
        return tuple(range(len(self.numbers), len(self.numbers) + len(self.categories)))

    def transform(self, table: Table) -> np.ndarray:
        summarised: list[Lookup | PairLookup] = [*self.lookups, *self.pairs]
        return self.assemble(table, [one.values[one.places(table)] for one in summarised])

    def assemble(self, table: Table, looked_up: list[np.ndarray]) -> np.ndarray:
        numbers = table.numbers
        if len(self.numbers) < numbers.shape[1]:
            numbers = numbers[:, self.numbers]
        if not (len(self.categories) or looked_up):
            return numbers
        return np.hstack([numbers, table.codes[:, self.categories], *looked_up])

    def sources(self, columns: Columns) -> list[str]:
        names = [columns.numbers[column] for column in self.numbers]
        names += [columns.categories[column] for column in self.categories]
        for one in self.lookups:
            names += [one.source(columns)] * one.values.shape[1]
        for pair in self.pairs:
            both = f"{pair.first.source(columns)} & {pair.second.source(columns)}"
            names += [both] * pair.values.shape[1]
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
    encoded = [_encoded(one, sample, part) for one in summarised]
    inputs = TreeInputs(numbers, np.array(categories, dtype=int), [one for one, _ in encoded])
    looked_up = [by_row for _, by_row in encoded]
    X = inputs.assemble(table, looked_up)
    if len(summarised) < 2 or X.shape[1] > _SCREENED_COLUMNS:
        return inputs, X
    pairs = _screened_pairs(inputs, X, sample, part)
    inputs = replace(inputs, pairs=[pair for pair, _ in pairs])
    return inputs, inputs.assemble(table, looked_up + [by_row for _, by_row in pairs])


def _encoded(one: Summarised, sample: Sample, part: np.ndarray) -> tuple[Summarised, np.ndarray]:
    """With its values filled in, and those of the sample's own rows."""
    checkpoint()
    places, targets = one.places(sample.table), main_outputs(sample.targets)
    in_time_order = sample.deck.moments is not None
    by_key, by_row = target_encoding(
        places, len(one.keys) + 1, targets, sample.weight, part, in_time_order
    )
    return replace(one, values=by_key), by_row


def _screened_pairs(
    inputs: TreeInputs, X: np.ndarray, sample: Sample, part: np.ndarray
) -> list[tuple[PairLookup, np.ndarray]]:
    targets = main_outputs(sample.targets)
    some = thinned(len(sample), _SCREENED_CELLS // min(targets.shape[1], 2))
    leftovers = Leftovers(np.asfortranarray(X[some]), inputs.categorical, targets[some])
    of_lookups = leftovers.strength[len(inputs.numbers) + len(inputs.categories) :]
    strongest = np.argsort(-of_lookups.reshape(-1, 1 + targets.shape[1]).sum(axis=1))
    pairs = []
    for first, second in combinations([inputs.lookups[i] for i in strongest[:_PAIRED_LOOKUPS]], 2):
        pair = PairLookup(first, second, np.empty(0), np.empty(0))
        keys = np.unique(pair.keys_of(sample.table))
        if _PAIR_ROWS * len(keys) <= len(sample):
            pairs.append(_encoded(replace(pair, keys=keys), sample, part))
    kept = leftovers.best([by_row[some, 1] for _, by_row in pairs])
    return [pairs[place] for place in kept]
