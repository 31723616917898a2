"""The few things that models ask of a design matrix, dense or sparse."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from foldwise.models.solvers.design import Design

Matrix: TypeAlias = np.ndarray | sparse.csr_array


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
