"""Solving S w = mean for every class, where S is the covariance within classes, shrunk."""

from collections.abc import Callable

import numpy as np

from foldwise.models.matrices import Matrix, dense, transposed_times
from foldwise.models.solvers.curvature import Curvature
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.solvers.scatter import Scatter

Solver = Callable[[float], tuple[np.ndarray, bool]]
"""From a shrinkage to the weights (features, classes), and whether it stopped short of them."""

# Decomposing S costs the cube of its width. Beyond this, it is multiplied by but never formed.
_MAX_FORMED = 2000
# Rows whose well-filled columns are made dense at one time.
_BLOCK_ROWS = 65_536
_TOLERANCE, _MAX_STEPS = 1e-6, 200


def covariance_solver(
    X: Matrix, shares: np.ndarray, centre: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> Solver:
    """`shares` (rows,) and `prior` (classes,) sum to 1. `means` (features, classes) are measured
    from `centre`, the mean of all rows.
    """
    rows, features = X.shape
    if min(rows, features) > _MAX_FORMED:
        return _iterative_solver(X, shares, centre, means, prior)
    if features <= min(2 * rows, _MAX_FORMED):  # the other way takes two decompositions
        return _eigen_solver(X, shares, centre, means, prior, features)
    return _row_space_solver(X, shares, centre, means, prior)


def _eigen_solver(
    X: Matrix,
    shares: np.ndarray,
    centre: np.ndarray,
    means: np.ndarray,
    prior: np.ndarray,
    dimensions: int,
) -> Solver:
    """One eigendecomposition serves every shrinkage. The mean variance is over `dimensions`.

    Indicator columns make S singular. Directions in which nothing varies are left out, since
    inverting their rounding error would swamp the weights.
    """
    rows, features = X.shape
    total = np.zeros((features, features))
    for start in range(0, rows, _BLOCK_ROWS):  # each block's own scatter, and that of its mean
        block, share = Design(X[start : start + _BLOCK_ROWS]), shares[start : start + _BLOCK_ROWS]
        if share.any():
            total[np.ix_(block.order, block.order)] += Scatter(block, features).weighted(share)
            offset = (share[None] @ block)[0] / share.sum() - centre
            total += share.sum() * np.outer(offset, offset)
    covariance = total - (means * prior) @ means.T
    variances, directions = np.linalg.eigh(covariance)
    along = directions.T @ means
    # Rounding error follows the columns' scales, so each direction is judged by its own.
    noise = 1e-10 * (total.diagonal() @ directions**2) + 1e-15 * variances.max(initial=0)
    # A direction that varies only between classes is no rounding error: it separates them.
    varies = variances + along**2 @ prior > noise
    directions, along = directions[:, varies], along[varies]

    def solve(shrinkage: float) -> tuple[np.ndarray, bool]:
        shrunk = (1 - shrinkage) * variances + shrinkage * variances.sum() / max(dimensions, 1)
        return directions @ (along / np.maximum(shrunk, noise)[varies, None]), False

    return solve


def _row_space_solver(
    X: Matrix, shares: np.ndarray, centre: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> Solver:
    """Few rows span few directions, and the weights lie among those. So solve in their terms.

    With C the centred rows and C C' = U L U', the directions are the columns of C' U / sqrt(L).
    """
    along_centre = X @ centre
    products = dense(X @ X.T)
    lengths, mixes = np.linalg.eigh(
        products - along_centre - along_centre[:, None] + centre @ centre
    )
    real = lengths > 1e-13 * products.trace()  # the rest are rounding error
    roots = np.sqrt(lengths[real])
    coordinates, mixes = mixes[:, real] * roots, mixes[:, real] / roots
    turned_means = mixes.T @ (X @ means - centre @ means)
    solve_turned = _eigen_solver(coordinates, shares, 0 * roots, turned_means, prior, X.shape[1])

    def solve(shrinkage: float) -> tuple[np.ndarray, bool]:
        by_row = mixes @ solve_turned(shrinkage)[0]
        return transposed_times(X, by_row) - np.outer(centre, by_row.sum(axis=0)), False

    return solve


def _iterative_solver(
    X: Matrix, shares: np.ndarray, centre: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> Solver:
    """S w = mean where w' S w / 2 - mean' w is least, and that needs only products with X."""
    design, share = Design(X), shares[:, None]
    variances = np.maximum(design.squares(share)[:, 0] - centre**2 - means**2 @ prior, 0)
    weights, spread = np.zeros_like(means), Curvature(design, share * len(share))

    def solve(shrinkage: float) -> tuple[np.ndarray, bool]:
        nonlocal weights
        # A trace of each part keeps the bowl from being flat, and the division below finite.
        ridge = max(shrinkage, 1e-6) * max(variances.mean(), 1e-12)
        unshrunk = max(1 - shrinkage, 1e-6)
        inverse = spread.inverse(np.full(X.shape[1], ridge / unshrunk))

        def bowl(w: np.ndarray) -> tuple[float, np.ndarray]:
            total = transposed_times(design, share * (design @ w - centre @ w))
            product = (1 - shrinkage) * (total - (means * prior) @ (means.T @ w)) + ridge * w
            return float(np.vdot(w, product / 2 - means)), product - means

        def precondition(gradient: np.ndarray) -> np.ndarray:
            return inverse(np.pad(gradient, [(0, 1), (0, 0)]))[:-1] / unshrunk  # no intercept

        weights, steps = minimise(bowl, weights, precondition, _TOLERANCE, _MAX_STEPS)
        return weights, steps == _MAX_STEPS

    return solve
