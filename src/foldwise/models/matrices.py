"""The few things that models ask of a design matrix, dense or sparse."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_BLOCK_CELLS = 2_000_000
# BLAS does this many multiply-adds in the time that a sparse product does one.
_BLAS_ADVANTAGE = 100


def as_matrix(X: Any) -> Matrix:
    """Anything array-like, as floats."""
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2:
        raise ValueError(f"X must be (rows, features), not {X.shape}")
    return X if X.dtype in (np.float32, np.float64) else X.astype(float)


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def times(X: Matrix, W: np.ndarray) -> np.ndarray:
    """X W, multiplied in X's precision so that X is never copied."""
    return (X @ W.astype(X.dtype, copy=False)).astype(W.dtype, copy=False)


def row_blocks(X: Matrix) -> list[slice]:
    """Slices that each hold a bounded number of stored values."""
    rows = X.shape[0]
    step = max(_BLOCK_CELLS * rows // max(X.size, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def weighted_squares(X: Matrix, weights: np.ndarray) -> np.ndarray:
    """The diagonal of X' D X for each column D of `weights`: (features, columns)."""
    return np.sum([times((X[rows] ** 2).T, weights[rows]) for rows in row_blocks(X)], axis=0)


def scatter_cost(X: Matrix) -> float:
    """The time of `scatter`, counted in sparse multiply-adds."""
    rows, features = X.shape
    return min(2 * X.size**2 / rows, rows * features * (features / _BLAS_ADVANTAGE + 4))


def scatter(X: Matrix, weights: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The sum of weight * (x - mean)(x - mean)' over rows, `mean` being their weighted mean."""
    rows, features = X.shape
    total = np.zeros((features, features))
    if sparse.issparse(X) and scatter_cost(X) == 2 * X.size**2 / rows:
        for block in row_blocks(X):
            checkpoint()
            part = X[block]
            weighted = part.astype(float)
            weighted.data *= np.repeat(weights[block], np.diff(weighted.indptr))
            total += (part.T.tocsr() @ weighted).toarray()
        return total - weights.sum() * np.outer(mean, mean)
    step = max(_BLOCK_CELLS // max(features, 1), 1024)
    for start in range(0, rows, step):
        checkpoint()
        part = dense(X[start : start + step]) - mean.astype(X.dtype)
        part *= np.sqrt(weights[start : start + step, None]).astype(X.dtype)
        total += part.T @ part
    return total
