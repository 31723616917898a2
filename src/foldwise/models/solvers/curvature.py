"""An affordable stand-in for a linear model's Hessian, X' D X + diag(penalty)."""

import numpy as np
from scipy.linalg import blas, lapack

from foldwise.models.matrices import transposed_times
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.lbfgs import Preconditioner
from foldwise.models.solvers.scatter import Scatter, cost_of_factor, cost_of_rows

# Factorising costs the cube of the core's width, once for every penalty. Beyond these widths, of
# sparse and of dense columns, it takes longer than the steps that it saves.
_MAX_CORE, _MAX_DENSE_CORE = 550, 1200
# A Hessian that would cost more gradients than this is made from a sample of the rows, and is
# shared if the classes are many.
_AFFORDABLE_GRADIENTS = 6
# A sample needs several rows for each column of the core, and gains nothing from very many.
_FEWEST_ROWS, _ROUGH_ROWS, _MOST_ROWS = 2500, 8000, 80_000
_FEW_CLASSES = 8


class Curvature:
    """Exact among the best-filled columns, the core; diagonal for the rest and between classes.

    Centring the columns on their weighted means frees them from the intercept.
    `row_hessian` is (rows, outputs). A `rough` one is made from few rows.
    """

    def __init__(self, X: Design, row_hessian: np.ndarray, rough: bool = False) -> None:
        features, outputs = X.shape[1], row_hessian.shape[1]
        # Among very many dense columns none stands out, and a core would not pay for itself.
        count = 0 if X.width > _MAX_DENSE_CORE else min(features, max(X.width, _MAX_CORE))
        self.core = X.order[:count]
        cost = cost_of_rows(X, count, outputs)
        if outputs > _FEW_CLASSES and outputs * cost > _AFFORDABLE_GRADIENTS:
            row_hessian = row_hessian.mean(axis=1, keepdims=True)
        hessians, rows = row_hessian.shape[1], X.shape[0]
        affordable = min(int(hessians * cost / _AFFORDABLE_GRADIENTS), rows // _FEWEST_ROWS)
        step = max(affordable, -(-rows // (_ROUGH_ROWS if rough else _MOST_ROWS)))
        self.cost_in_gradients = hessians * (cost / step + cost_of_factor(X, count, outputs))
        row_hessian = np.maximum(row_hessian, 1e-12, dtype=float) / len(row_hessian)
        self.total = row_hessian.sum(axis=0)
        self.mean = transposed_times(X, row_hessian) / self.total
        self.diagonal = np.zeros_like(self.mean)
        if count < features or step > 1:
            self.diagonal = np.maximum(X.squares(row_hessian) - self.total * self.mean**2, 0)
        self.blocks = list(map(Scatter(X, count, step).weighted, row_hessian.T))
        for block, exact in zip(self.blocks, self.diagonal[self.core].T, strict=True):
            # A sample can miss a rare column.
            np.fill_diagonal(block, np.maximum(block.diagonal(), exact / 2))
        self.dtype = X.dtype
        self._substitute = blas.get_blas_funcs("trsv", dtype=X.dtype)
        self._factorise, self._solve_all, self._invert = lapack.get_lapack_funcs(
            ("potrf", "potrs", "trtri"), dtype=X.dtype
        )

    def inverse(self, penalty: np.ndarray) -> Preconditioner:
        """Multiplies a gradient (features + 1, outputs), intercept last, by the inverse Hessian."""
        factors = [self._factor(block, penalty) for block in self.blocks]
        diagonal = self.diagonal + penalty[:, None]

        def apply(gradient: np.ndarray) -> np.ndarray:
            centred = gradient[:-1] - self.mean * gradient[-1]
            step = centred / diagonal
            if len(self.core):
                sides = np.hsplit(centred[self.core].astype(self.dtype), len(factors))
                step[self.core] = np.column_stack(list(map(self._solve, factors, sides)))
            return np.vstack([step, gradient[-1] / self.total - (self.mean * step).sum(axis=0)])

        return apply

    def determined_share(self, penalty: np.ndarray) -> np.ndarray:
        """How far the data, not the penalty, sets each column's weights: 0 to 1."""
        variance = 1 / (self.diagonal + penalty[:, None])
        for output, block in enumerate(self.blocks if len(self.core) else []):
            root = self._invert(self._factor(block, penalty), lower=True)[0]
            variance[self.core, output] = np.einsum("ij,ij->j", root, root)
        return np.clip(1 - penalty * variance.mean(axis=1), 0, 1)

    def _solve(self, factor: np.ndarray, side: np.ndarray) -> np.ndarray:
        """The x with L L' x = side. For one column, two substitutions beat LAPACK's routine."""
        if side.shape[1] > 1:
            return self._solve_all(factor, side, lower=True)[0]
        halfway = self._substitute(factor, side[:, 0], lower=True)
        return self._substitute(factor, halfway, lower=True, trans=True)

    def _factor(self, block: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """The triangular L with L L' = block + diag(penalty): its Cholesky factor."""
        variances, ridge = np.abs(block.diagonal()), penalty[self.core]
        # Rounding can leave a singular block short of positive definite; a little slack mends it.
        for slack in np.geomspace(10 * np.finfo(self.dtype).eps, 1, 6 if block.size else 0):
            hessian = block.astype(self.dtype)
            np.fill_diagonal(hessian, variances * (1 + slack) + ridge)
            factor, failed = self._factorise(hessian.T, lower=True, overwrite_a=True)
            if not failed:
                return factor
        return np.diag(np.sqrt(variances + ridge)).astype(self.dtype)
