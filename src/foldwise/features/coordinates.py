"""Rows as points, for a model that measures distances between them.

Numbers become robust z-scores, softly clipped so that no outlier is far from everything. Blanks
and a category's levels get indicators. Many-levelled categories come target encoded, as for trees.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.columns.table import Columns, Table
from foldwise.features.access import commonest
from foldwise.features.sample import Sample
from foldwise.features.tree_inputs import TreeInputs, fit_tree_inputs
from foldwise.models.matrices import Matrix, dense
from foldwise.models.thinning import thinned

_CLIP = 3.0  # in standard deviations
_BLOCK_ROWS = 2048
_SAMPLED_ROWS = 10_000
_MAX_INDICATORS = 500
_MIN_INDICATOR_ROWS = 3


@dataclass(frozen=True)
class Coordinates:
    """The `scaled` columns of the trees' inputs come first. Then indicator j says whether column
    `flagged[j]` equals `values[j]`, where NaN stands for a blank.
    """

    inputs: TreeInputs
    scaled: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    flagged: np.ndarray
    values: np.ndarray

    def transform(self, table: Table) -> np.ndarray:
        return self.of_matrix(self.inputs.transform(table))

    def of_matrix(self, X: Matrix) -> np.ndarray:
        points = np.empty((X.shape[0], len(self.scaled) + len(self.flagged)), np.float32)
        for start in range(0, len(points), _BLOCK_ROWS):
            block = X[start : start + _BLOCK_ROWS]
            with np.errstate(over="ignore"):
                z = (dense(block[:, self.scaled]) - self.centre) / self.spread
            z = np.nan_to_num(z.clip(-1e6, 1e6))
            flagged = dense(block[:, self.flagged])
            indicators = (flagged == self.values) | (np.isnan(flagged) & np.isnan(self.values))
            clipped = z / np.sqrt(1 + (z / _CLIP) ** 2)
            points[start : start + _BLOCK_ROWS] = np.hstack([clipped, indicators])
        return points

    def sources(self, columns: Columns) -> list[str]:
        names = self.inputs.sources(columns)
        return [names[column] for column in (*self.scaled, *self.flagged)]


def fit_coordinates(sample: Sample) -> tuple[Coordinates, np.ndarray]:
    """Return the fitted coordinates and those of these training rows."""
    inputs, X = fit_tree_inputs(sample)
    scales, indicators = [], []
    for index, column in enumerate(dense(X[thinned(len(sample), _SAMPLED_ROWS)]).T):
        known = column[np.isfinite(column)]
        if index in inputs.categorical:
            levels, counts = np.unique(known, return_counts=True)
            indicators += [(index, *pair) for pair in zip(levels, counts, strict=True)]
        elif len(known) and known.min() < known.max():
            scales.append((index, np.median(known), _robust_deviation(known)))
            indicators.append((index, np.nan, len(column) - len(known)))
    scaled, centre, spread = np.reshape(scales, (-1, 3)).T
    flagged, values, counts = np.reshape(indicators, (-1, 3)).T
    kept = commonest(counts, _MIN_INDICATOR_ROWS, _MAX_INDICATORS)
    coordinates = Coordinates(
        inputs, scaled.astype(np.intp), centre, spread, flagged[kept].astype(np.intp), values[kept]
    )
    return coordinates, coordinates.of_matrix(X)


def _robust_deviation(values: np.ndarray) -> float:
    """A Gaussian's, from its 5th and 95th percentiles; from the range if those are equal."""
    least, low, high, most = np.quantile(values / 4, [0, 0.05, 0.95, 1])  # cannot overflow
    return (high - low) / 3.29 * 4 if high > low else (most - least) / 3.29 * 4
