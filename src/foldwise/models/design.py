"""A design matrix arranged for many passes over it: X W, X' R and X' D X."""

from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint

_MAX_HEAD = 56
_HEAD_FILL = 0.025
_BLOCK_CELLS = 500_000
# BLAS does about this many multiply-adds in the time that a sparse product does one.
_BLAS_ADVANTAGE = 100


class Design:
    """The best-filled columns are kept dense, as the head, where BLAS is many times quicker; the
    rest stay sparse, as the tail. `order` lists the columns as stored, the fullest first.
    """

    def __init__(self, X: np.ndarray | sparse.csr_array) -> None:
        self.shape, self.dtype = X.shape, X.dtype
        if isinstance(X, np.ndarray):
            self.order = np.arange(X.shape[1])
            self.head, self.tail = X, sparse.csc_array((len(X), 0), dtype=X.dtype)
        else:
            by_column = X.tocsc()
            filled = np.diff(by_column.indptr)
            self.order = np.argsort(-filled, kind="stable")
            width = min(np.count_nonzero(filled > _HEAD_FILL * X.shape[0]), _MAX_HEAD)
            self.head = by_column[:, self.order[:width]].toarray(order="C")
            self.tail = by_column[:, self.order[width:]]
        self.width = self.head.shape[1]
        self._tail_transposed = self.tail.T

    def __matmul__(self, W: np.ndarray) -> np.ndarray:
        W = W[self.order]
        product = self.head @ W[: self.width]
        if self.tail.nnz:
            product += self.tail @ W[self.width :]
        return product

    def __rmatmul__(self, R: np.ndarray) -> np.ndarray:
        product = np.empty((self.shape[1], len(R)), self.dtype)
        product[self.order[: self.width]] = np.dot(self.head.T, R.T)  # unlike @, frees the GIL
        if self.tail.shape[1]:
            product[self.order[self.width :]] = self._tail_transposed @ R.T
        return product.T

    __array_ufunc__ = None  # so that numpy leaves `array @ design` to __rmatmul__

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X' D X for each column D of `weights`: (features, columns)."""
        weights = weights.astype(self.dtype)
        head = np.zeros((self.width, weights.shape[1]))
        for rows in self._blocks(self.width):
            head += (self.head[rows] ** 2).T @ weights[rows]
        return np.vstack([head, self._squared_tail() @ weights])[np.argsort(self.order)]

    def scatter(self, weights: np.ndarray, count: int) -> np.ndarray:
        """The sum over rows of weight * (x - mean)(x - mean)', where `mean` is the weighted mean,
        among the first `count` columns of `order`.
        """
        width, share = min(self.width, count), weights / weights.sum()
        head_mean = share.astype(self.dtype) @ self.head[:, :width]
        # In double precision: long sums that are subtracted later need every digit.
        tail = self.tail[:, : count - width].astype(float)
        tail_mean, root = share @ tail, np.sqrt(weights)
        tail.data *= root[tail.indices]
        by_row, total = tail.tocsr(), np.zeros((count, count))
        for rows in self._blocks(width):
            checkpoint()
            head = self.head[rows, :width] - head_mean
            head *= root[rows, None].astype(self.dtype)
            total[:width, :width] += head.T @ head
            if tail.nnz:  # the head is centred, so the tail need not be
                total[width:, :width] += by_row[rows].T.astype(self.dtype) @ head
        total[:width, width:] = total[width:, :width].T
        if tail.nnz:
            shift = weights.sum() * np.outer(tail_mean, tail_mean)
            total[width:, width:] = (tail.T @ by_row).toarray() - shift
        return total

    def every(self, step: int) -> Self:
        """Every `step`-th row, with the columns arranged as here."""
        part = copy(self)
        if step > 1:
            part.head, part.tail = self.head[::step].copy(), self.tail[::step]
            part.shape, part._tail_transposed = (len(part.head), self.shape[1]), part.tail.T
        return part

    def scatter_cost(self, count: int, outputs: int) -> float:
        """Roughly, the time of `scatter` and of factorising it, in gradients for `outputs`."""
        rows, width = self.shape[0], min(self.width, count)
        stored = float(self.tail.indptr[count - width])
        dense = (rows * width * (width + 50) + count**3) / _BLAS_ADVANTAGE
        cost = dense + stored * (width / 8 + 20) + 4 * stored**2 / rows
        gradient = self.head.size * (1 + outputs / 6) / 6 + (self.tail.nnz + 8 * rows) * outputs
        return cost / (2 * gradient + 100_000)

    def _squared_tail(self) -> sparse.csr_array:
        tail = self._tail_transposed
        return sparse.csr_array((tail.data**2, tail.indices, tail.indptr), tail.shape)

    def _blocks(self, width: int) -> list[slice]:
        """Runs of rows whose part of the head stays in the cache."""
        step = max(_BLOCK_CELLS // max(width, 1), 2048)
        return [slice(start, start + step) for start in range(0, self.shape[0], step)]
