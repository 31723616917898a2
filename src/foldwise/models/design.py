"""A design matrix arranged for many passes over it: X W, X' R and X' D X."""

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint

_MAX_HEAD = 72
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
        product[self.order[: self.width]] = self.head.T @ R.T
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
        return np.vstack([head, self._tail_transposed**2 @ weights])[np.argsort(self.order)]

    def scatter(self, weights: np.ndarray, mean: np.ndarray, count: int) -> np.ndarray:
        """The sum over rows of weight * (x - mean)(x - mean)', where `mean` is the weighted mean,
        among the first `count` columns of `order`.
        """
        width, mean = min(self.width, count), mean[self.order[:count]]
        root = np.sqrt(weights).astype(self.dtype)
        tail = self.tail[:, : count - width]
        tail.data *= root[tail.indices]
        tail = tail.tocsr()
        total = np.zeros((count, count))
        for rows in self._blocks(width):
            checkpoint()
            head = self.head[rows, :width] - mean[:width].astype(self.dtype)
            head *= root[rows, None]
            total[:width, :width] += head.T @ head
            if tail.nnz:  # the head is centred, so the tail need not be
                total[width:, :width] += tail[rows].T @ head
        total[:width, width:] = total[width:, :width].T
        if tail.nnz:
            shift = weights.sum() * np.outer(mean[width:], mean[width:])
            total[width:, width:] = (tail.T.tocsr() @ tail).toarray() - shift
        return total

    def scatter_cost(self, count: int, outputs: int) -> float:
        """Roughly, the time of `scatter` and of factorising it, in gradients for `outputs`."""
        rows, width = self.shape[0], min(self.width, count)
        stored = float(self.tail.indptr[count - width])
        dense = (rows * width * (width + 50) + count**3) / _BLAS_ADVANTAGE
        cost = dense + stored * (width / 8 + 20) + 4 * stored**2 / rows
        gradient = self.head.size * (1 + outputs / 6) / 6 + (self.tail.nnz + 8 * rows) * outputs
        return cost / (2 * gradient + 100_000)

    def _blocks(self, width: int) -> list[slice]:
        """Runs of rows whose part of the head stays in the cache."""
        step = max(_BLOCK_CELLS // max(width, 1), 2048)
        return [slice(start, start + step) for start in range(0, self.shape[0], step)]
