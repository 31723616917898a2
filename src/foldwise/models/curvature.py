"""An affordable stand-in for a linear model's Hessian, X' D X + diag(penalty)."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from foldwise.models.lbfgs import Preconditioner
from foldwise.models.matrices import Matrix, scatter, scatter_cost, times, weighted_squares

_MAX_CORE = 550
_MAX_DENSE_CORE = 1200
# What a Hessian may cost, in gradients, before classes share one.
_AFFORDABLE_GRADIENTS = 40


class Curvature:
    """Exact among the best-filled columns, the core; diagonal for the rest and between classes.

    Centring the columns on their weighted means frees them from the intercept.
    `row_curvature` is (rows, outputs), already divided by the number of rows.
    """

    def __init__(self, X: Matrix, row_curvature: np.ndarray, core: np.ndarray) -> None:
        self.core = core
        part = X if len(core) == X.shape[1] else X[:, core]
        outputs = row_curvature.shape[1]
        gradient_cost = max(X.size * (outputs + 1) / (1 if sparse.issparse(X) else 6), 1)
        own_cost = (scatter_cost(part) + len(core) ** 3 / 100) * outputs
        if own_cost > max(_AFFORDABLE_GRADIENTS * gradient_cost, 1e7):
            row_curvature = row_curvature.mean(axis=1, keepdims=True)
            own_cost /= outputs
        self.cost_in_gradients = own_cost / gradient_cost
        row_curvature = np.maximum(row_curvature, 1e-12 / len(row_curvature))
        self.total = row_curvature.sum(axis=0)
        self.mean = times(X.T, row_curvature) / self.total
        self.diagonal = np.zeros_like(self.mean)
        if len(core) < X.shape[1]:
            squares = weighted_squares(X, row_curvature)
            self.diagonal = np.maximum(squares - self.total * self.mean**2, 0)
        self.blocks = [
            scatter(part, weights, mean[core])
            for weights, mean in zip(row_curvature.T, self.mean.T, strict=True)
        ]
        # Keeps a singular block positive definite in spite of rounding.
        self.slack = 1 + max(30 * float(np.finfo(X.dtype).eps), 1e-10)

    def inverse(self, penalty: np.ndarray) -> Preconditioner:
        """Multiplies a gradient (features + 1, outputs), intercept last, by the inverse Hessian."""
        roots = self._inverse_roots(penalty)
        diagonal = self.diagonal + penalty[:, None]

        def apply(gradient: np.ndarray) -> np.ndarray:
            centred = gradient[:-1] - self.mean * gradient[-1]
            step = centred / diagonal
            sides = np.hsplit(centred[self.core], len(roots))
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
        roots = []
        for block in self.blocks:
            hessian = block.copy()
            np.fill_diagonal(hessian, np.abs(block.diagonal()) * self.slack + penalty[self.core])
            factor, failed = lapack.dpotrf(hessian.T, lower=True)
            if failed:
                factor = np.diag(np.sqrt(hessian.diagonal()))
            roots.append(lapack.dtrtri(factor, lower=True)[0] if factor.size else factor)
        return roots


def core_columns(X: Matrix) -> np.ndarray:
    """The columns worth an exact block: a bounded number of the best-filled."""
    features = X.shape[1]
    if features <= (_MAX_CORE if sparse.issparse(X) else _MAX_DENSE_CORE):
        return np.arange(features)
    if isinstance(X, np.ndarray):
        return np.arange(0)  # no column stands out, and a part would not pay for itself
    filled = np.bincount(X.indices, minlength=features)
    return np.sort(np.argsort(-filled, kind="stable")[:_MAX_CORE])
