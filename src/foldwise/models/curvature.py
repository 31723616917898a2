"""An affordable stand-in for a linear model's Hessian, X' D X + diag(penalty)."""

import numpy as np
from scipy.linalg import lapack

from foldwise.models.design import Design
from foldwise.models.lbfgs import Preconditioner
from foldwise.models.matrices import transposed_times

_MAX_CORE = 550
_MAX_DENSE_CORE = 1200
_BLOCK_ROWS = 80_000
# What a Hessian may cost, in gradients, before classes share one.
_AFFORDABLE_GRADIENTS = 40


class Curvature:
    """Exact among the best-filled columns, the core; diagonal for the rest and between classes.

    Centring the columns on their weighted means frees them from the intercept.
    `row_curvature` is (rows, outputs).
    """

    def __init__(self, X: Design, row_curvature: np.ndarray) -> None:
        features, outputs = X.shape[1], row_curvature.shape[1]
        # Among very many dense columns none stands out, and a core would not pay for itself.
        count = 0 if X.width > _MAX_DENSE_CORE else min(features, max(X.width, _MAX_CORE))
        self.core = X.order[:count]
        step = -(-X.shape[0] // _BLOCK_ROWS)
        sample = X.every(step)
        self.cost_in_gradients = sample.scatter_cost(count, outputs) / step
        if outputs * self.cost_in_gradients > _AFFORDABLE_GRADIENTS:
            row_curvature = row_curvature.mean(axis=1, keepdims=True)
        self.cost_in_gradients *= row_curvature.shape[1]
        row_curvature = np.maximum(row_curvature, 1e-12, dtype=float) / len(row_curvature)
        self.total = row_curvature.sum(axis=0)
        self.mean = transposed_times(X, row_curvature) / self.total
        self.diagonal = np.zeros_like(self.mean)
        if count < features or step > 1:
            self.diagonal = np.maximum(X.squares(row_curvature) - self.total * self.mean**2, 0)
        self.blocks = [sample.scatter(weights[::step] * step, count) for weights in row_curvature.T]
        for block, exact in zip(self.blocks, self.diagonal[self.core].T, strict=True):
            # A sample can miss a rare column.
            np.fill_diagonal(block, np.maximum(block.diagonal(), exact / 2))
        self.dtype = X.dtype

    def inverse(self, penalty: np.ndarray) -> Preconditioner:
        """Multiplies a gradient (features + 1, outputs), intercept last, by the inverse Hessian."""
        roots = self._inverse_roots(penalty)
        diagonal = self.diagonal + penalty[:, None]

        def apply(gradient: np.ndarray) -> np.ndarray:
            centred = gradient[:-1] - self.mean * gradient[-1]
            step = centred / diagonal
            sides = np.hsplit(centred[self.core].astype(self.dtype), len(roots))
            step[self.core] = np.hstack(
                [root.T @ (root @ side) for root, side in zip(roots, sides, strict=True)]
            )
            return np.vstack([step, gradient[-1] / self.total - (self.mean * step).sum(axis=0)])

        return apply

    def determined_share(self, penalty: np.ndarray) -> np.ndarray:
        """How far the data, not the penalty, sets each column's weights: 0 to 1."""
        variance = 1 / (self.diagonal + penalty[:, None])
        for output, root in enumerate(self._inverse_roots(penalty)):
            variance[self.core, output] = np.einsum("ij,ij->j", root, root)
        return np.clip(1 - penalty * variance.mean(axis=1), 0, 1)

    def _inverse_roots(self, penalty: np.ndarray) -> list[np.ndarray]:
        """For each block H, the triangular R with inverse(H) = R' R."""
        return [self._inverse_root(block, penalty[self.core]) for block in self.blocks]

    def _inverse_root(self, block: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        if not block.size:
            return block
        # Rounding can leave a singular block short of positive definite; a little slack mends it.
        for slack in np.geomspace(10 * np.finfo(self.dtype).eps, 1, 6):
            hessian = block.astype(self.dtype)
            np.fill_diagonal(hessian, np.abs(block.diagonal()) * (1 + slack) + penalty)
            factorise, invert = lapack.get_lapack_funcs(("potrf", "trtri"), [hessian])
            factor, failed = factorise(hessian.T, lower=True, overwrite_a=True)
            if not failed:
                return invert(factor, lower=True, overwrite_c=True)[0]
        return np.diag((np.abs(block.diagonal()) + penalty) ** -0.5)
