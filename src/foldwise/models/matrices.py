"""The few things that models ask of a design matrix, dense or sparse."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from foldwise.models.solvers.design import Design

Matrix: TypeAlias = np.ndarray | sparse.csr_array


def as_matrix(X: Any) -> Matrix:
    """Anything array-like, as floats."""
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2:
        raise ValueError(f"X must be (rows, features), not {X.shape}")
    return X if X.dtype in (np.float32, np.float64) else X.astype(float)


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def by_row(X: Matrix) -> Matrix:
    """Stored so that picking rows is quick."""
    return np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X


def times(X: Matrix | Design, W: np.ndarray) -> np.ndarray:
    """X W, multiplied in X's precision so that X is never copied."""
    return (X @ W.astype(X.dtype, copy=False)).astype(W.dtype, copy=False)


def transposed_times(X: Matrix | Design, R: np.ndarray) -> np.ndarray:
    """X' R, likewise."""
    return (R.T.astype(X.dtype, copy=False) @ X).T.astype(R.dtype, copy=False)
