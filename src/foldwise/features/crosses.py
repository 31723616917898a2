"""The screen for pair crosses: which pairs of columns explain what the main effects leave over?

Let G and H be the summed gradients and Hessians of the rows in one cell of a cross. If the cells'
true effects have variance v, the log evidence for the cross against no cross is

    sum over cells of  (G^2 v / (1 + v H) - log(1 + v H)) / 2

Its best v says both how good the cross is and how hard to penalise it. Crosses are taken greedily,
and part of each one's effect is subtracted, so that near copies of it are not taken as well.
"""

import heapq
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.cancellation import checkpoint
from foldwise.columns.table import Table
from foldwise.features.access import Cells, by_column, commonest
from foldwise.features.terms import Cross, pair_keys

_MAX_CROSSES = 40
_MIN_EVIDENCE = 0.7  # log 2: twice as likely with the cross as without
_MIN_CELL_ROWS = 2
_MAX_WEIGHTS = 10_000  # of one cross, over all outputs
_RANGES = 8  # that a number is cut into
_STEP = 0.3  # the share of a taken cross's effect that is subtracted
_VARIANCES = np.geomspace(0.004, 1, 6)
# About the precision of a main effect's prior.
_MAIN_PRECISION = 10.0


class _Assessment(NamedTuple):
    evidence: float
    variance: float
    cell: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray


def screen_crosses(
    table: Table, columns: list[tuple[int, bool]], gradient: np.ndarray, hessian: np.ndarray
) -> list[tuple[Cross, float]]:
    """Return crosses of `columns`, given as (column, is a number), each with its variance.

    `gradient` and `hessian` are (rows, outputs), from a model of the main effects.
    """
    screen = _Screen(by_column(table), columns, gradient, hessian)
    # Evidence mostly falls as crosses are taken, so only the front runner is assessed afresh.
    pairs = combinations(range(len(columns)), 2)
    queue = sorted((-screen.assess(*pair).evidence, pair) for pair in pairs)
    chosen: list[tuple[Cross, float]] = []
    while queue and -queue[0][0] > _MIN_EVIDENCE and len(chosen) < _MAX_CROSSES:
        _, pair = heapq.heappop(queue)
        found = screen.assess(*pair)
        if found.evidence <= _MIN_EVIDENCE or (queue and found.evidence < -queue[0][0]):
            heapq.heappush(queue, (-found.evidence, pair))
        else:
            chosen.append((screen.take(*pair, found), found.variance))
    return chosen


class _Screen:
    def __init__(
        self,
        table: Table,
        columns: list[tuple[int, bool]],
        gradient: np.ndarray,
        hessian: np.ndarray,
    ) -> None:
        self.cells = [
            Cells.of_number(table, column, _RANGES)
            if is_number
            else Cells.of_category(table, column, _MIN_CELL_ROWS)
            for column, is_number in columns
        ]
        self.codes = [cells.apply(table) for cells in self.cells]
        self.outputs = gradient.shape[1]
        self.rows = np.ascontiguousarray(np.hstack([gradient, hessian]))
        self.ones = np.ones(len(table), self.rows.dtype)
        self.steps = np.arange(len(table) + 1, dtype=np.int32)
        self.margins = [
            self._sums(code, cells.count)[1] + _MAIN_PRECISION
            for code, cells in zip(self.codes, self.cells, strict=True)
        ]

    def assess(self, first: int, second: int) -> _Assessment:
        checkpoint()
        cell, width = self._keys(first, second), self.cells[second].count
        if self.cells[first].count * width > len(cell):
            cell, keys = pd.factorize(cell)
        else:
            keys = np.arange(self.cells[first].count * width)
        gradient, hessian = self._sums(cell, len(keys))
        filled = np.flatnonzero(hessian[:, 0])
        # Where a cell is most of its row or column, the main effects have fitted it already.
        free = hessian[filled]
        for margin, code in zip((first, second), np.divmod(keys[filled], width), strict=True):
            free = free * (1 - hessian[filled] / self.margins[margin][code])
        spread = np.outer(_VARIANCES, free)
        fit = _VARIANCES * ((1 / (1 + spread)) @ gradient[filled].ravel() ** 2)
        evidence = (fit - np.log1p(spread).sum(axis=1)) / 2
        return _Assessment(evidence.max(), _VARIANCES[evidence.argmax()], cell, gradient, hessian)

    def take(self, first: int, second: int, found: _Assessment) -> Cross:
        effect = -_STEP * found.gradient / (found.hessian + 1 / found.variance)
        self.rows[:, : self.outputs] += self.rows[:, self.outputs :] * effect[found.cell]
        keys, counts = np.unique(self._keys(first, second), return_counts=True)
        # The main effects can speak for a crowded cell, and leaving it out keeps the matrix sparse.
        counts[3 * counts >= max(counts.sum(), 3 * counts.min() + 1)] = 0
        kept = commonest(counts, _MIN_CELL_ROWS, max(_MAX_WEIGHTS // self.outputs, 64))
        return Cross(self.cells[first], self.cells[second], keys[kept])

    def _keys(self, first: int, second: int) -> np.ndarray:
        return pair_keys(
            self.codes[first], self.codes[second], self.cells[first], self.cells[second]
        )

    def _sums(self, cell: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
        """Gradients and Hessians by cell."""
        member = sparse.csc_array((self.ones, cell, self.steps), (cells, len(cell)))
        sums = member @ self.rows
        return sums[:, : self.outputs], sums[:, self.outputs :]
