"""One form for repeated rows and weighted ones, whatever order they came in."""

import numpy as np
from scipy import sparse

from foldwise.models.matrices import Matrix, times

# A row that comes more often is a common case, which both sides of a split should have.
_MOST_COPIES = 10


def merge_copies(X: Matrix, y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the rows to train on, and their weights. `y` is (rows, targets) of numbers.

    A few copies of a row become one with their total weight, so a model never stops or calibrates
    on a copy of a row that it trained on. Rows of weight 0 are left out.
    """
    rng = np.random.default_rng(0)
    X = _comparable(X, *rng.random(3))
    # Sorting along a random direction brings copies together, and forgets the given order.
    place = times(X, rng.random(size=X.shape[1:])) + y @ rng.random(y.shape[1])
    order = np.argsort(place, kind="stable")
    order = order[weight[order] > 0]
    X, y = X[order], y[order]
    differs = ((X[1:] != X[:-1]).sum(axis=1) > 0) | (y[1:] != y[:-1]).any(axis=1)
    is_first = np.append(True, differs)
    original = np.cumsum(is_first) - 1
    starts = np.flatnonzero(is_first | (np.bincount(original)[original] > _MOST_COPIES))
    return order[starts], np.add.reduceat(weight[order], starts)


def _comparable(X: Matrix, nan: float, high: float, low: float) -> Matrix:
    """With ordinary numbers standing for NaN and the infinities."""
    values = X if isinstance(X, np.ndarray) else X.data
    if np.isfinite(values).all():
        return X
    values = np.nan_to_num(values, nan=nan, posinf=high, neginf=low)
    if isinstance(X, np.ndarray):
        return values
    return sparse.csr_array((values, X.indices, X.indptr), X.shape)
