"""X' D X, centred: the heart of a Hessian and of a covariance."""

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.solvers.design import Design, row_blocks
from foldwise.models.thinning import thinned

# BLAS does about this many multiply-adds in the time that a sparse product does one.
_BLAS_ADVANTAGE = 100


class Scatter:
    """Of the first `count` columns of a design's `order`, estimated from one row in `step`."""

    def __init__(self, X: Design, count: int, step: int = 1) -> None:
        self.rows, self.count = thinned(X.shape[0], X.shape[0] // step), count
        self.head = X.head[self.rows, :count]
        tail = X.tail[:, : count - self.head.shape[1]]
        # In double precision: long sums that are subtracted later need every digit.
        self.tail = (tail[self.rows] if step > 1 else tail).astype(float)
        self._by_row = self.tail.tocsr()

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """The sum over rows of weight * (x - mean)(x - mean)'; `mean` is the weighted mean."""
        weights = weights[self.rows] * (len(weights) / len(self.head))
        width, dtype, share = self.head.shape[1], self.head.dtype, weights / weights.sum()
        head_mean, total = share.astype(dtype) @ self.head, np.zeros((self.count, self.count))
        root = np.sqrt(weights).astype(dtype)[:, None]
        for rows in row_blocks(len(weights), width):
            checkpoint()
            head = self.head[rows] - head_mean
            head *= root[rows]
            total[:width, :width] += head.T @ head
            if self.tail.nnz:  # the head is centred, so the tail need not be
                head *= root[rows]
                total[width:, :width] += self._by_row[rows].T.astype(dtype) @ head
        total[:width, width:] = total[width:, :width].T
        if self.tail.nnz:
            tail_mean, tail = share @ self.tail, self.tail.T.copy()
            tail.data *= weights[tail.indices]
            shift = weights.sum() * np.outer(tail_mean, tail_mean)
            total[width:, width:] = (tail @ self._by_row).toarray() - shift
        return total


def cost_of_rows(X: Design, count: int, outputs: int) -> float:
    """Roughly, the time of a scatter of all rows, in gradients for `outputs`."""
    rows, width = X.shape[0], min(X.width, count)
    stored = float(X.tail.indptr[count - width])
    dense = rows * width * (width + 50) / _BLAS_ADVANTAGE
    return (dense + stored * (width / 8 + 20) + 4 * stored**2 / rows) / _gradient(X, outputs)


def cost_of_factor(X: Design, count: int, outputs: int) -> float:
    """Likewise, of factorising it."""
    return count**3 / _BLAS_ADVANTAGE / _gradient(X, outputs)


def _gradient(X: Design, outputs: int) -> float:
    product = X.head.size * (1 + outputs / 6) / 6 + (X.tail.nnz + 8 * X.shape[0]) * outputs
    return 2 * product + 100_000
