"""A fitted list of terms: table in, matrix out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Self

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint
from foldwise.columns.table import Columns, Table
from foldwise.features.access import by_column
from foldwise.features.terms import Numbers, Part, Term, sources
from foldwise.models.thinning import thinned

_BLOCK_ROWS = 32_768
_DENSE_ABOVE = 0.17  # the share of filled cells at which BLAS overtakes a sparse product
_SMALL_CELLS = 200_000
_SAMPLED_ROWS = 100


@dataclass(frozen=True)
class Encoder:
    """Column j is multiplied by `scale[j]`. Under one L2 penalty for the whole matrix, that gives
    the column a penalty of its own, divided by `scale[j]` squared.
    """

    terms: list[Term]
    scale: np.ndarray
    dense: bool = False

    @classmethod
    def of(cls, terms: list[Term], scale: np.ndarray, table: Table) -> Self:
        """Sparse, unless the matrix of `table` is tiny or well filled."""
        if len(table) * len(scale) < _SMALL_CELLS:
            return cls(terms, scale, True)
        sample = by_column(table.take(thinned(len(table), _SAMPLED_ROWS)))
        filled = sum(len(rows) for term in terms for rows, _, _ in term.entries(sample))
        return cls(terms, scale, filled > _DENSE_ABOVE * len(sample) * len(scale))

    def transform(self, table: Table, dtype: type = np.float64) -> np.ndarray | sparse.csr_array:
        if self.dense:
            return self._dense(table, dtype)
        blocks = (slice(row, row + _BLOCK_ROWS) for row in range(0, len(table) or 1, _BLOCK_ROWS))
        parts = [self._sparse(by_column(table.take(rows)), dtype) for rows in blocks]
        return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")

    def narrowed(self, kept: np.ndarray) -> Self:
        """The encoder of these columns only; they are given in order."""
        terms: list[Term] = []
        for start, term in self._placed_terms():
            own = kept[(kept >= start) & (kept < start + term.width)] - start
            if len(own):
                terms.append(term if len(own) == term.width else Part(term, own))
        return type(self)(terms, self.scale[kept], self.dense)

    def names(self, columns: Columns) -> list[str]:
        return [name for term in self.terms for name in term.names(columns)]

    def sources(self, columns: Columns) -> list[str]:
        return [source for term in self.terms for source in sources(term, columns)]

    def _placed_terms(self) -> Iterator[tuple[int, Term]]:
        start = 0
        for term in self.terms:
            checkpoint()
            yield start, term
            start += term.width

    def _sparse(self, table: Table, dtype: type) -> sparse.csr_array:
        runs = [(start, run) for start, term in self._placed_terms() for run in term.entries(table)]
        ends = np.cumsum([0, *(len(run[0]) for _, run in runs)]).tolist()
        rows, columns = np.empty((2, ends[-1]), np.int32)
        values: np.ndarray = np.empty(ends[-1], dtype)
        for (start, run), own in zip(runs, starmap(slice, pairwise(ends)), strict=True):
            rows[own], columns[own] = run[0], run[1] + start
            np.multiply(self.scale[start:].take(run[1]), run[2], out=values[own])
        cells = sparse.coo_array((values, (rows, columns)), (len(table), len(self.scale)))
        cells.has_canonical_format = True  # no cell repeats, and each row's are in order
        return cells.tocsr()

    def _dense(self, table: Table, dtype: type) -> np.ndarray:
        matrix: np.ndarray = np.zeros((len(table), len(self.scale)), dtype, order="F")
        table = by_column(table)
        for start, term in self._placed_terms():
            own = slice(start, start + term.width)
            part, scale = matrix[:, own], self.scale[own]
            if isinstance(term, Numbers) and isinstance(table.numbers, np.ndarray):
                for slab, block in term.blocks(table.numbers):
                    np.multiply(block, scale[slab], out=part[:, slab])
            else:
                for rows, columns, values in term.entries(table):
                    part[rows, columns] = values * scale[columns]
        return matrix
