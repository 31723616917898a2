"""Every value becomes one byte: bin 0 if it is missing, otherwise its place among the edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.matrices import Matrix, dense
from foldwise.models.thinning import thinned
from foldwise.models.trees.kernel import kernel, unsigned

MAX_BINS = 256
_SAMPLED_ROWS = 100_000
_MIN_LEVEL_ROWS = 3


@dataclass(frozen=True)
class Binning:
    """Feature f owns `edges[starts[f]:starts[f + 1]]`.

    A number's edges are the cuts between its bins. A category's are its commonest levels; rare
    and unseen levels share the bin of missing values.
    """

    edges: np.ndarray
    starts: np.ndarray
    categorical: np.ndarray

    @classmethod
    def fit(cls, X: Matrix, categorical: np.ndarray, max_bins: int) -> Self:
        sample = X[thinned(X.shape[0], _SAMPLED_ROWS)]
        edges = []
        for column, is_category in zip(_columns(sample), categorical, strict=True):
            values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
            edges.append(
                _levels(values, counts) if is_category else _cuts(values, counts, max_bins)
            )
        return cls(np.concatenate([[], *edges]), np.cumsum([0, *map(len, edges)]), categorical)

    @property
    def sizes(self) -> np.ndarray:
        """Each feature's number of bins."""
        return np.diff(self.starts) + np.where(self.categorical, 1, 2)

    def apply(self, X: Matrix) -> np.ndarray:
        bins = np.zeros((len(self.categorical), X.shape[0]), np.uint8)
        for feature, column in enumerate(_columns(X)):
            edges = self.edges[self.starts[feature] : self.starts[feature + 1]]
            _bin_column(column, edges, self.categorical[feature], bins[feature])
        return np.ascontiguousarray(bins.T)


@kernel
def _bin_column(column: np.ndarray, edges: np.ndarray, categorical: bool, out: np.ndarray) -> None:
    padded = np.full(MAX_BINS, np.inf)
    for index in range(min(len(edges), MAX_BINS - 1)):
        padded[index] = edges[index]
    for row in range(len(column)):
        value, place = column[row], 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):  # a binary search with nothing to mispredict
            place += step * (padded[unsigned(place + step - 1)] < value)
        known = (place < len(edges)) & (padded[place] == value) if categorical else value == value
        out[row] = (place + 1) * known


def _columns(X: Matrix) -> Iterator[np.ndarray]:
    """Contiguous columns, a few at a time, so that a sparse matrix is never dense at once."""
    source = X if isinstance(X, np.ndarray) else X.tocsc()
    for start in range(0, X.shape[1], 16):
        checkpoint()
        yield from np.require(dense(source[:, start : start + 16]).T, float, ["C", "W"])


def _levels(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    commonest = np.argsort(-counts, kind="stable")[: MAX_BINS - 1]
    return np.sort(values[commonest[counts[commonest] >= _MIN_LEVEL_ROWS]])


def _cuts(values: np.ndarray, counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Midway between neighbouring values, giving the bins about equal numbers of rows."""
    after = np.arange(len(values) - 1)
    if len(values) >= max_bins:
        # One very common value needs one bin, not the many that its share would claim.
        weight = counts.astype(float)
        if counts.max() * (max_bins - 1) > counts.sum():
            for _ in range(4):
                weight = np.minimum(weight, weight.sum() / (max_bins - 1))
        reached = np.cumsum(weight) - weight / 2
        after = np.flatnonzero(np.diff((reached * (max_bins - 1) / weight.sum()).astype(int)))
    return values[after] / 2 + values[after + 1] / 2
