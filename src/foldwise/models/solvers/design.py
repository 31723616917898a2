"""A design matrix arranged for many passes over it: X W, X' R and the diagonal of X' D X."""

from functools import cached_property

import numpy as np
from scipy import sparse

# A column is dense if it is this well filled, or among the first few and nearly so.
_DENSE_FILL = 0.2
_FIRST_FEW, _NEARLY_DENSE_FILL = 56, 0.07
# Stored values a row, beyond which reading the tail by rows beats reading it by columns.
_LONG_ROW = 12
# A few megabytes, which a processor's cache holds.
_BLOCK_CELLS = 500_000


class Design:
    """The best-filled columns are kept dense, as the head, where BLAS is many times quicker; the
    rest stay sparse, as the tail. `order` lists the columns as stored, the fullest first.

    The tail is read by columns or by rows, whichever is quicker. One output likes long runs.
    Several are quickest if each term goes to another sum than the term before it.
    """

    def __init__(self, X: np.ndarray | sparse.csr_array) -> None:
        self.shape, self.dtype = X.shape, X.dtype
        if isinstance(X, np.ndarray):
            self.order = np.arange(X.shape[1])
            self.head, self.tail = X, sparse.csc_array((len(X), 0), dtype=X.dtype)
        else:
            by_column = X.tocsc()
            fill = np.diff(by_column.indptr) / X.shape[0]
            self.order = np.argsort(-fill, kind="stable")
            width = max(
                np.sum(fill > _DENSE_FILL), min(np.sum(fill > _NEARLY_DENSE_FILL), _FIRST_FEW)
            )
            self.head = by_column[:, self.order[:width]].toarray(order="F")
            self.tail = by_column[:, self.order[width:]]
        self.width = self.head.shape[1]
        self._has_long_rows = self.tail.nnz > _LONG_ROW * X.shape[0]
        self._transposed = self.tail.T

    def __matmul__(self, W: np.ndarray) -> np.ndarray:
        W = W[self.order]
        product = (W[: self.width].T @ self.head.T).T
        if self.tail.nnz:
            by_row = W.shape[1] == 1 and self._has_long_rows
            product += (self._by_row if by_row else self.tail) @ W[self.width :]
        return product

    def __rmatmul__(self, R: np.ndarray) -> np.ndarray:
        product = np.empty((self.shape[1], len(R)), self.dtype)
        product[self.order[: self.width]] = np.dot(R, self.head).T  # unlike @, frees the GIL
        if self.tail.shape[1]:
            tail = self._by_row.T if len(R) > 1 or self._has_long_rows else self._transposed
            product[self.order[self.width :]] = tail @ R.T
        return product.T

    __array_ufunc__ = None  # so that numpy leaves `array @ design` to __rmatmul__

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X' D X for each column D of `weights`: (features, columns)."""
        weights = weights.astype(self.dtype)
        head = np.zeros((self.width, weights.shape[1]))
        for rows in row_blocks(*self.head.shape):
            head += (self.head[rows] ** 2).T @ weights[rows]
        tail = self._transposed
        tail = sparse.csr_array((tail.data**2, tail.indices, tail.indptr), tail.shape)
        return np.vstack([head, tail @ weights])[np.argsort(self.order)]

    @cached_property
    def _by_row(self) -> sparse.csr_array:
        return self.tail.tocsr()


def row_blocks(rows: int, width: int) -> list[slice]:
    """Runs of rows that stay in the cache."""
    step = max(_BLOCK_CELLS // max(width, 1), 512)
    return [slice(start, start + step) for start in range(0, rows, step)]
