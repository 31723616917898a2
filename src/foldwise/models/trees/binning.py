"""Every value becomes one byte: bin 0 if it is missing, otherwise its place among the edges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.matrices import Matrix, dense
from foldwise.models.quantiles import quantiles
from foldwise.models.thinning import thinned
from foldwise.models.trees.kernel import kernel, unsigned

MAX_BINS = 256
_SAMPLED_ROWS = 100_000  # hundreds of rows a bin: more would hardly move the edges
_MIN_LEVEL_ROWS = 3  # fewer say too little about a level to split on it
_COLUMNS_AT_ONCE = 16  # two cache lines of each row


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
    def fit(cls, X: Matrix, categories: Sequence[int], max_bins: int = MAX_BINS) -> Self:
        """`categories` lists the columns that hold level codes."""
        if not all(0 <= column < X.shape[1] for column in categories):
            raise ValueError(f"categorical must list columns from 0 to {X.shape[1] - 1}")
        categorical = np.isin(np.arange(X.shape[1]), categories)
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
        """The bins, (rows, features)."""
        if X.shape[1] != len(self.categorical):
            raise ValueError(f"X has {X.shape[1]} features, not {len(self.categorical)}")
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
    for start in range(0, X.shape[1], _COLUMNS_AT_ONCE):
        checkpoint()
        columns = dense(source[:, start : start + _COLUMNS_AT_ONCE]).T
        yield from np.require(columns, float, ["C", "W"])


def _levels(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    commonest = np.argsort(-counts, kind="stable")[: MAX_BINS - 1]
    return np.sort(values[commonest[counts[commonest] >= _MIN_LEVEL_ROWS]])


def _cuts(values: np.ndarray, counts: np.ndarray, max_bins: int) -> np.ndarray:
    """Midway from each quantile to the next value, so that the bins are about equally full."""
    # One bin is for missing values, and one for the least value, which is often an amount of 0.
    below = np.searchsorted(values, quantiles(values, counts, max_bins - 2)[:-1])
    return values[below] / 2 + values[below + 1] / 2  # halved first, as the sum may overflow
