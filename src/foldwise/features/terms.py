"""Terms: fitted rules that each turn a table into a few columns of the matrix.

`entries` gives a term's non-zero cells as (rows, columns, values). Linear models have an intercept,
so a column may be shifted freely; each is shifted so that its usual value is 0 and is not stored.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from foldwise.contest.table import Columns, Table
from foldwise.features.access import Cells, find, number

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]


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

    def block(self, table: Table) -> np.ndarray | sparse.coo_array:
        part = table.numbers[:, self.columns]
        if isinstance(part, np.ndarray):
            return self._prepared(part, slice(None))
        part = part.tocoo()
        part.data = self._prepared(part.data, part.col)
        return part

    def entries(self, table: Table) -> Entries:
        block = sparse.coo_array(self.block(table))
        return block.row, block.col, block.data

    def names(self, columns: Columns) -> list[str]:
        return [columns.numbers[column] for column in self.columns]

    def _prepared(self, values: np.ndarray, place: np.ndarray | slice) -> np.ndarray:
        np.copyto(values, self.fill[place], where=np.isnan(values))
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
        values, parts = np.ascontiguousarray(number(table, self.column)), []
        for ramp, (low, high) in enumerate(pairwise(self.knots.tolist())):
            usual, held = min(max(self.usual, low), high), values.clip(low, high)
            rows = np.flatnonzero((held < usual) | (held > usual))  # a blank counts as usual
            heights = (held.take(rows) - usual) / (high - low)
            parts.append((rows, np.full(len(rows), ramp, np.int32), heights))
        return joined(parts)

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
        return _indicators(find(self.values, number(table, self.column)))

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
        rows = np.flatnonzero(cell != self.usual)
        own = rows, cell[rows], np.ones(len(rows))
        if not (kept := own[1] < self.width).all():
            own = rows[kept], own[1][kept], own[2][kept]
        if self.usual < 0:
            return own
        return joined([own, (rows, np.full(len(rows), self.usual), np.full(len(rows), -1.0))])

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
        keys = self.first.apply(table) * np.int64(self.second.count) + self.second.apply(table)
        return _indicators(find(self.keys, keys))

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
        rows, columns, values = self.term.entries(table)
        place = find(self.kept, columns)
        return rows[place >= 0], place[place >= 0], values[place >= 0]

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


def joined(parts: list[Entries]) -> Entries:
    rows, columns, values = zip(*parts, strict=True)
    return (
        np.concatenate(rows, dtype=np.int32),
        np.concatenate(columns, dtype=np.int32),
        np.concatenate(values),
    )


def _indicators(column: np.ndarray) -> Entries:
    rows = np.flatnonzero(column >= 0)
    return rows, column[rows], np.ones(len(rows))
