"""X' D X, centred: the heart of a Hessian and of a covariance."""

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.solvers.design import Design, row_blocks
from foldwise.models.thinning import thinned

# The cost model counts time in multiply-adds of a sparse product. It only decides how many rows a
# Hessian is made from and how often, so a factor of two either way changes no result.
# BLAS does about this many in the time of one: matrix by matrix, which works in the cache...
_BLAS_ADVANTAGE = 100
# ...and matrix by vector, which waits for memory. A sparse row times a dense block is between.
_VECTOR_ADVANTAGE, _MIXED_ADVANTAGE = 6, 8
# Centring and weighting a dense cell takes as long as its products with this many columns.
_CENTRING_COLUMNS = 50
# Copying and reordering a stored value; a term of a sparse result, whose place must be looked up.
_COPY_COST, _SPARSE_TERM_COST = 20, 4
# The loss of one score, with its exponential; Python's own work in one gradient.
_LOSS_COST, _CALL_COST = 8, 100_000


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
    head_by_head = rows * width * (width + _CENTRING_COLUMNS) / _BLAS_ADVANTAGE
    tail_by_head = stored * (width / _MIXED_ADVANTAGE + _COPY_COST)
    tail_by_tail = _SPARSE_TERM_COST * stored**2 / rows
    return (head_by_head + tail_by_head + tail_by_tail) / _cost_of_gradient(X, outputs)


def cost_of_factor(X: Design, count: int, outputs: int) -> float:
    """Likewise, of factorising it."""
    return count**3 / _BLAS_ADVANTAGE / _cost_of_gradient(X, outputs)


def _cost_of_gradient(X: Design, outputs: int) -> float:
    """Two products, X W and X' R. The head is read once in each, however many the outputs."""
    head = X.head.size * (1 + outputs / _VECTOR_ADVANTAGE) / _VECTOR_ADVANTAGE
    return 2 * (head + (X.tail.nnz + _LOSS_COST * X.shape[0]) * outputs) + _CALL_COST
