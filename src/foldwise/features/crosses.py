"""The screen for pair crosses: which pairs of columns explain what the main effects leave over?

Let G and H be the summed slopes and curvatures of the rows in one cell of a cross. If the cells'
true effects have variance v, the log evidence for the cross against no cross is

    sum over cells of  (G^2 v / (1 + v H) - log(1 + v H)) / 2

Its best v says both how good the cross is and how hard to penalise it. Crosses are taken greedily,
and each one's effect is subtracted, so that near copies of it are not taken as well.
"""

import heapq
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.cancellation import checkpoint
from foldwise.contest.table import Table
from foldwise.features.access import Cells, by_column
from foldwise.features.terms import Cross

_MAX_CROSSES = 40
_MIN_EVIDENCE = 2.0
_MIN_CELL_ROWS = 2
_RANGES = 8
_STEP = 0.5
_VARIANCES = np.geomspace(0.004, 1, 6)
_MAX_COLUMNS = 32


def screen_crosses(
    table: Table,
    slope: np.ndarray,
    curvature: np.ndarray,
    numbers: np.ndarray,
    categories: np.ndarray,
) -> list[tuple[Cross, float]]:
    """Return crosses of the given columns, each with its v. Derivatives are (rows, outputs)."""
    table = by_column(table)
    cells = [
        *(Cells.of_number(table, int(column), _RANGES) for column in numbers),
        *(Cells.of_category(table, int(column), _MIN_CELL_ROWS) for column in categories),
    ]
    codes = [cut.apply(table) for cut in cells]
    outputs = slope.shape[1]
    rows = np.ascontiguousarray(np.hstack([slope, curvature]))

    def keys_of(pair: tuple[int, int]) -> np.ndarray:
        return codes[pair[0]] * cells[pair[1]].count + codes[pair[1]]

    def assess(pair: tuple[int, int]) -> tuple[float, float, np.ndarray, np.ndarray]:
        checkpoint()
        cell = keys_of(pair)
        if cells[pair[0]].count * cells[pair[1]].count > len(cell):
            cell = pd.factorize(cell)[0]
        sums = _sums_by_cell(cell, rows)
        return *_evidence(sums[:, :outputs], sums[:, outputs:]), cell, sums

    # Evidence only falls as crosses are taken, so an old figure is a bound on the new one.
    queue = [(-assess(pair)[0], pair) for pair in combinations(range(len(cells)), 2)]
    heapq.heapify(queue)
    chosen: list[tuple[Cross, float]] = []
    while queue and -queue[0][0] > _MIN_EVIDENCE and len(chosen) < _MAX_CROSSES:
        _, pair = heapq.heappop(queue)
        evidence, variance, cell, sums = assess(pair)
        if evidence <= _MIN_EVIDENCE or (queue and evidence < -queue[0][0]):
            heapq.heappush(queue, (-evidence, pair))
            continue
        effect = -_STEP * sums[:, :outputs] / (sums[:, outputs:] + 1 / variance)
        rows[:, :outputs] += curvature * effect[cell]
        keys, counts = np.unique(keys_of(pair), return_counts=True)
        kept = keys[(counts >= _MIN_CELL_ROWS) & (3 * counts < len(table))]
        chosen.append((Cross(cells[pair[0]], cells[pair[1]], kept), variance))
    return chosen


def _sums_by_cell(cell: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if rows.shape[1] == 2:
        return np.stack([np.bincount(cell, column) for column in rows.T], axis=1)
    return sparse.csc_array((np.ones(len(cell)), cell, np.arange(len(cell) + 1))) @ rows


def _evidence(slope: np.ndarray, curvature: np.ndarray) -> tuple[float, float]:
    """The greatest log evidence, and the variance that has it."""
    filled = curvature > 1e-6
    spread = np.outer(_VARIANCES, curvature[filled])
    by_variance = (
        _VARIANCES * ((1 / (1 + spread)) @ slope[filled] ** 2) - np.log1p(spread).sum(axis=1)
    ) / 2
    return float(by_variance.max()), float(_VARIANCES[by_variance.argmax()])
