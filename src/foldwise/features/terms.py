"""Terms: fitted rules that each turn a table into a few columns of the matrix.

`entries` gives a term's non-zero cells, in runs of (rows, columns, values). A run may give one
column or value for all its rows, and any one row meets its columns in order. Linear models have an
intercept, so each column is shifted so that its usual value is 0 and is not stored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foldwise.columns.table import Columns, Table
from foldwise.features.access import Cells, find, number, slabs

Entries = Iterator[tuple[np.ndarray, np.ndarray | int, np.ndarray | float]]


@dataclass(frozen=True)
class Numbers:
    """Numbers as they are: blanks filled in, held between `low` and `high`, then shifted."""

    columns: np.ndarray
    fill: np.ndarray
    low: np.ndarray
    high: np.ndarray
    shift: np.ndarray

    @property
    def width(self) -> int:
        return len(self.columns)

    def blocks(self, numbers: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The columns of a dense table, a few at a time."""
        for slab in slabs(len(numbers), self.width):
            yield slab, self._prepared(numbers[:, self.columns[slab]], slab)

    def entries(self, table: Table) -> Entries:
        if not isinstance(table.numbers, np.ndarray):
            part = table.numbers[:, self.columns].tocoo()
            yield part.row, part.col, self._prepared(part.data, part.col)
            return
        for slab, block in self.blocks(table.numbers):
            values = block.ravel(order="F")
            cells = np.flatnonzero(values != 0)
            columns = cells // max(len(block), 1)
            yield cells - columns * len(block), columns + slab.start, values.take(cells)

    def names(self, columns: Columns) -> list[str]:
        return [columns.numbers[column] for column in self.columns]

    def _prepared(self, values: np.ndarray, place: np.ndarray | slice) -> np.ndarray:
        if (blank := np.isnan(values)).any():
            np.copyto(values, self.fill[place], where=blank)
        np.clip(values, self.low[place], self.high[place], out=values)
        values -= self.shift[place]
        return values


@dataclass(frozen=True)
class Ramps:
    """A piecewise-linear basis: each column climbs by 1 between two knots and is flat elsewhere.

    A weight is then the curve's rise over one piece, so the penalty favours a smooth curve.
    """

    column: int
    knots: np.ndarray
    usual: float

    @property
    def width(self) -> int:
        return len(self.knots) - 1

    def entries(self, table: Table) -> Entries:
        values = number(table, self.column)
        for ramp, (low, high) in enumerate(pairwise(self.knots.tolist())):
            usual = min(max(self.usual, low), high)
            # A blank is on neither side, and so counts as usual.
            for end, beyond in ((low, np.less), (high, np.greater)):
                if end != usual:
                    rows = np.flatnonzero(beyond(values, usual))
                    yield rows, ramp, (values.take(rows).clip(low, high) - usual) / (high - low)

    def names(self, columns: Columns) -> list[str]:
        name = columns.numbers[self.column]
        return [f"{name} from {low:g} to {high:g}" for low, high in pairwise(self.knots)]


@dataclass(frozen=True)
class Values:
    """Indicators of a number's exact values. NaN among them stands for a blank."""

    column: int
    values: np.ndarray

    @property
    def width(self) -> int:
        return len(self.values)

    def entries(self, table: Table) -> Entries:
        place = find(self.values, number(table, self.column))
        return _indicators(place, place >= 0)

    def names(self, columns: Columns) -> list[str]:
        name = columns.numbers[self.column]
        return [f"{name} is missing" if np.isnan(v) else f"{name} = {v:.10g}" for v in self.values]


@dataclass(frozen=True)
class Levels:
    """Indicators of a category's levels, and if `pooled`, one more for all other levels.

    The column `usual`, unless that is -1, is mostly 1, and so is stored as x - 1.
    """

    cells: Cells
    pooled: bool
    usual: int

    @property
    def width(self) -> int:
        return len(self.cells.marks) + self.pooled

    def entries(self, table: Table) -> Entries:
        cell = self.cells.apply(table)
        if self.usual >= 0:
            yield from _indicators(cell, cell < self.usual)
            yield np.flatnonzero(cell != self.usual), self.usual, -1.0
        yield from _indicators(cell, (cell > self.usual) & (cell < self.width))

    def names(self, columns: Columns) -> list[str]:
        return [self.cells.name(columns, cell) for cell in range(self.width)]


@dataclass(frozen=True)
class Cross:
    """Indicators of pairs of cells, each pair known by the key `first * second.count + second`."""

    first: Cells
    second: Cells
    keys: np.ndarray

    @property
    def width(self) -> int:
        return len(self.keys)

    def entries(self, table: Table) -> Entries:
        keys = pair_keys(self.first.apply(table), self.second.apply(table), self.first, self.second)
        place = find(self.keys, keys)
        return _indicators(place, place >= 0)

    def names(self, columns: Columns) -> list[str]:
        return [
            f"{self.first.name(columns, first)} & {self.second.name(columns, second)}"
            for first, second in zip(*np.divmod(self.keys, self.second.count), strict=True)
        ]


@dataclass(frozen=True)
class Part:
    """Some of another term's columns."""

    term: "Term"
    kept: np.ndarray

    @property
    def width(self) -> int:
        return len(self.kept)

    def entries(self, table: Table) -> Entries:
        places = find(self.kept, np.arange(self.term.width))
        for run in self.term.entries(table):
            rows, columns, values = np.broadcast_arrays(*run)
            kept = np.flatnonzero(places[columns] >= 0)
            yield rows[kept], places[columns[kept]], values[kept]

    def names(self, columns: Columns) -> list[str]:
        names = self.term.names(columns)
        return [names[column] for column in self.kept]


Term = Numbers | Ramps | Values | Levels | Cross | Part


def sources(term: Term, columns: Columns) -> list[str]:
    """For each of a term's columns, the table's column (or pair) that it is made from."""
    if isinstance(term, Numbers):
        return term.names(columns)
    if isinstance(term, Part):
        whole = sources(term.term, columns)
        return [whole[column] for column in term.kept]
    if isinstance(term, Cross):
        return [f"{term.first.source(columns)} & {term.second.source(columns)}"] * term.width
    if isinstance(term, Levels):
        return [term.cells.source(columns)] * term.width
    return [columns.numbers[term.column]] * term.width


def pair_keys(
    in_first: np.ndarray, in_second: np.ndarray, first: Cells, second: Cells
) -> np.ndarray:
    """Each row's key in a cross, from its cell in `first` and its cell in `second`."""
    wide_enough = np.int32 if first.count * second.count < 2**31 else np.int64
    return in_first * wide_enough(second.count) + in_second


def _indicators(column: np.ndarray, chosen: np.ndarray) -> Entries:
    rows = np.flatnonzero(chosen)
    yield rows, column.take(rows), 1.0
