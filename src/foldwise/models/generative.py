"""The Gaussian generative model: a mean for each class and one covariance S for all.

Bayes' rule then gives linear scores in closed form:

    w_k = inverse(S) mean_k        b_k = log prior_k - mean_k' w_k / 2

Shrinkage a replaces S with (1 - a) S + a * (mean variance) * I.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.models.base import Fit, Rows
from foldwise.models.linear import LinearClassifier, LinearScorer
from foldwise.models.matrices import Matrix, transposed_times
from foldwise.models.solvers.curvature import Curvature
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.solvers.scatter import Scatter

# Beyond this many features, S is multiplied by but never formed.
_MAX_FORMED = 2000
_BLOCK_ROWS = 65_536


@dataclass(eq=False, kw_only=True)
class GaussianGenerative(LinearClassifier):
    tuned = "shrinkage"

    shrinkage: float = 0.0

    def _path(
        self, X: Matrix, targets: np.ndarray, values: Sequence[float], watched: Rows | None
    ) -> Iterator[Fit]:
        X = X.astype(float, copy=False)
        binary = targets.shape[1] == 1
        member = (np.hstack([1 - targets, targets]) if binary else targets).astype(float)
        prior = member.mean(axis=0)
        means = transposed_times(X, member) / member.sum(axis=0)
        centre = means @ prior
        means -= centre[:, None]
        solver = _eigen_solver if X.shape[1] <= _MAX_FORMED else _iterative_solver
        solve = solver(X, centre, means, prior)
        for shrinkage in values:
            weights = solve(shrinkage)
            intercept = np.log(prior) - (means * weights).sum(axis=0) / 2 - centre @ weights
            if binary:
                weights, intercept = np.diff(weights), np.diff(intercept)
            yield Fit(LinearScorer(weights, intercept))


def _eigen_solver(
    X: Matrix, centre: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> Callable[[float], np.ndarray]:
    """One eigendecomposition serves every shrinkage.

    Indicator columns make S singular. Directions in which nothing varies are left out, since
    inverting their rounding error would swamp the weights.
    """
    rows, features = X.shape
    total = np.zeros((features, features))
    for start in range(0, rows, _BLOCK_ROWS):  # each block's own scatter, and that of its mean
        block = Design(X[start : start + _BLOCK_ROWS])
        ones = np.ones(block.shape[0])
        total[np.ix_(block.order, block.order)] += Scatter(block, features).weighted(ones / rows)
        offset = (ones[None] @ block)[0] / len(ones) - centre
        total += len(ones) / rows * np.outer(offset, offset)
    covariance = total - (means * prior) @ means.T
    variances, directions = np.linalg.eigh(covariance)
    along = directions.T @ means
    # Rounding error follows the columns' scales, so each direction is judged by its own.
    noise = 1e-10 * (total.diagonal() @ directions**2) + 1e-15 * variances.max(initial=0)
    # A direction that varies only between classes is no rounding error: it separates them.
    varies = variances + along**2 @ prior > noise

    def solve(shrinkage: float) -> np.ndarray:
        shrunk = (1 - shrinkage) * variances + shrinkage * variances.sum() / max(features, 1)
        return directions[:, varies] @ (along[varies] / np.maximum(shrunk, noise)[varies, None])

    return solve


def _iterative_solver(
    X: Matrix, centre: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> Callable[[float], np.ndarray]:
    """S w = mean where w' S w / 2 - mean' w is least, and that needs only products with X."""
    rows, design = X.shape[0], Design(X)
    squares = design.squares(np.full((rows, 1), 1 / rows))[:, 0]
    variances = np.maximum(squares - centre**2 - means**2 @ prior, 0)
    weights, spread = np.zeros_like(means), Curvature(design, np.ones((rows, 1)))

    def solve(shrinkage: float) -> np.ndarray:
        nonlocal weights
        ridge = max(shrinkage, 1e-6) * max(variances.mean(), 1e-12)

        def bowl(w: np.ndarray) -> tuple[float, np.ndarray]:
            total = transposed_times(design, design @ w - centre @ w) / rows
            product = (1 - shrinkage) * (total - (means * prior) @ (means.T @ w)) + ridge * w
            return float(np.vdot(w, product / 2 - means)), product - means

        share = max(1 - shrinkage, 1e-6)
        inverse = spread.inverse(np.full(X.shape[1], ridge / share))

        def precondition(slope: np.ndarray) -> np.ndarray:
            return inverse(np.pad(slope, [(0, 1), (0, 0)]))[:-1] / share  # there is no intercept

        weights, _ = minimise(bowl, weights, precondition, 1e-6, 200)
        return weights

    return solve
