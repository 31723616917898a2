"""Kernel ridge regression with learned column weights (Radhakrishnan et al. 2024).

    f(x) = sum over training rows of  alpha_i k(x, x_i)      alpha = inverse(K + penalty I) t
    k(x, z) = exp(-|(x - z) * column weights|)               the Laplace kernel

A column's weight is the root mean square of f's gradient in it, so the fit and the weights take
turns. K has an entry for every pair of rows. To bound it, space is cut into cells, and each has a
fit of its own on the rows in and around it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from foldwise.cancellation import checkpoint, out_of_time
from foldwise.models.calibration import calibrated
from foldwise.models.cells import cells_of, nearest, squared_distances
from foldwise.models.estimators import Classifier, Regressor
from foldwise.models.linear import LinearScorer
from foldwise.models.losses import Loss
from foldwise.models.matrices import Matrix, dense
from foldwise.models.model import Fit, Model, Rows, require
from foldwise.models.thinning import thinned

_PENALTIES = (0.003, 0.03, 0.3, 3.0)
_HELD_SHARE = 0.2
_BLOCK_ROWS = 2048
# Single precision's rounding must not make K + penalty I singular.
_LEAST_PENALTY = 1e-3
# Added to a squared distance, whose root would magnify its rounding error near 0.
_ROUNDED_CORNER = 1e-6
# Where the logarithm of a fitted class share, which may be negative, stops falling.
_SOFT_ZERO = 0.03


@dataclass(frozen=True)
class KernelScorer:
    """`points` are the training rows, times the `column_weights`. Cell c has the centre
    `centres[c]`, and its fit has the `alphas[c]` of the points `members[c]`.

    For classes, f estimates their shares, and the `calibration` turns those into scores.
    """

    column_weights: np.ndarray
    points: np.ndarray
    centres: np.ndarray
    members: list[np.ndarray]
    alphas: list[np.ndarray]
    mean: np.ndarray
    calibration: LinearScorer | None = None

    def scores(self, X: Matrix) -> np.ndarray:
        queries = dense(X) * self.column_weights
        cell, fitted = nearest(queries, self.centres), np.tile(self.mean, (len(queries), 1))
        for index, (members, alpha) in enumerate(zip(self.members, self.alphas, strict=True)):
            rows = np.flatnonzero(cell == index)
            points = self.points[members].astype(queries.dtype, copy=False)
            for start in range(0, len(rows), _BLOCK_ROWS):
                block = rows[start : start + _BLOCK_ROWS]
                fitted[block] += _laplace(queries[block], points) @ alpha
        return fitted if self.calibration is None else self.calibration.scores(_log_odds(fitted))


@dataclass(eq=False, kw_only=True)
class KernelMachine(Model):
    """Scale the columns first. `bandwidth` is in typical distances between rows.

    Up to `tuning_rows` rows choose how many of the `reweightings` to keep, and the `penalty` if it
    is None. A cell's fit has at most `cell_rows` rows, and all of them together `most_rows`.
    """

    penalty: float | None = None
    bandwidth: float = 2.0
    reweightings: int = 3
    tuning_rows: int = 1500
    cell_rows: int = 2500
    most_rows: int = 100_000
    seed: int = 0

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        rng = np.random.default_rng(self.seed)
        rows = rows.take(thinned(len(rows), self.most_rows))
        rows = replace(rows, X=dense(rows.X))
        mean = np.average(rows.targets.astype(float), axis=0, weights=rows.weight)
        centred = replace(rows, targets=(rows.targets - mean).astype(rows.X.dtype))
        few = centred.take(np.sort(rng.permutation(len(rows))[: self.tuning_rows]))
        column_weights, penalty = self._tune(few, rng)

        points = rows.X * column_weights
        centres, cells = cells_of(points, self.cell_rows, rng)
        held = rows.deck.hold_out(_HELD_SHARE, rng)
        home, unseen = nearest(points, centres), np.tile(mean, (len(rows), 1))
        members, alphas = [], []
        for index, cell in enumerate(cells):
            checkpoint()
            if out_of_time():
                cell = cell[thinned(len(cell), self.cell_rows // 10)]
            cell = cell[np.argsort(held[cell], kind="stable")]
            own = replace(centred.take(cell), X=points[cell])
            alpha, predicted = _solve(own, penalty, int(np.sum(~held[cell])))
            at_home = home[cell[held[cell]]] == index
            unseen[cell[held[cell]][at_home]] += predicted[at_home]
            members.append(cell.astype(np.int32))
            alphas.append(alpha)

        scorer = KernelScorer(column_weights, points, centres, members, alphas, mean)
        if loss.fits_amounts:
            return Fit(scorer)
        same = LinearScorer(np.eye(len(mean)), np.zeros(len(mean)))
        if not held.any():
            return Fit(replace(scorer, calibration=same))
        evidence = replace(rows, X=_log_odds(unseen)).take(np.flatnonzero(held))
        prior = loss.best_constant(rows.targets, rows.weight)
        return Fit(replace(scorer, calibration=calibrated(same, same, evidence, loss, prior)))

    def _tune(self, rows: Rows, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """The column weights and the penalty with the least squared error on held-out rows."""
        penalties = _PENALTIES if self.penalty is None else (self.penalty,)
        weights = self._in_bandwidths(np.ones(rows.X.shape[1], rows.X.dtype), rows.X)
        best = np.inf, weights, penalties[len(penalties) // 2]
        if (parts := rows.split(_HELD_SHARE, rng)) is None:
            return best[1:]
        training, held = parts
        for turn in range(self.reweightings + 1):
            checkpoint()
            points, queries = training.X * weights, held.X * weights
            K, across = _laplace(points, points), _laplace(queries, points)
            alphas = [
                cho_solve((_factor(K, training, p), True), training.targets) for p in penalties
            ]
            errors = [
                held.shares() @ ((across @ a - held.targets) ** 2).sum(axis=1) for a in alphas
            ]
            least = int(np.argmin(errors))
            if errors[least] < best[0]:
                best = errors[least], weights, penalties[least]
            if turn == self.reweightings or out_of_time():
                break
            steepness = weights * _gradient_size(queries, points, alphas[least], rng)
            weights = self._in_bandwidths(steepness, rows.X) if steepness.any() else weights
        return best[1:]

    def _in_bandwidths(self, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
        typical_distance = float(np.sqrt(2 * (X * weights).var(axis=0).sum()))
        return weights / (self.bandwidth * (typical_distance or 1))

    def check_settings(self) -> None:
        require((self.penalty or 0) >= 0, "penalty", "0 or more", self.penalty)
        require(self.bandwidth > 0, "bandwidth", "above 0", self.bandwidth)
        require(self.reweightings >= 0, "reweightings", "0 or more", self.reweightings)
        for name in ("tuning_rows", "cell_rows", "most_rows"):
            require(getattr(self, name) >= 10, name, "10 or more", getattr(self, name))


def _laplace(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = squared_distances(A, B)
    distances += _ROUNDED_CORNER
    np.sqrt(distances, out=distances)
    return np.exp(np.negative(distances, out=distances), out=distances)


def _factor(K: np.ndarray, rows: Rows, penalty: float) -> np.ndarray:
    """The triangular L with L L' = K + penalty / weight. A light row is a noisy one."""
    ridge = max(penalty, _LEAST_PENALTY) / np.maximum(len(rows) * rows.shares(), 1e-9)
    for slack in (1, 10, 100, 1000):
        system = K.copy()
        np.fill_diagonal(system, 1 + slack * ridge)
        try:
            return cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:  # rounding, among many rows that are nearly equal
            continue
    return np.diag(np.sqrt(len(K) + ridge)).astype(K.dtype)


def _solve(rows: Rows, penalty: float, seen: int) -> tuple[np.ndarray, np.ndarray]:
    """alpha for all the rows, and what the first `seen` of them predict for the rest.

    The first rows' factor is the corner of the whole one, so the trial fit costs nothing.
    """
    L = _factor(_laplace(rows.X, rows.X), rows, penalty)
    halfway = solve_triangular(L, rows.targets, lower=True, check_finite=False)
    alpha = solve_triangular(L, halfway, lower=True, trans="T", check_finite=False)
    return alpha, L[seen:, :seen] @ halfway[:seen]


def _gradient_size(
    queries: np.ndarray, points: np.ndarray, alpha: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """By column, over the queries and outputs.

    df/dx = sum of alpha_i k(x, x_i) (x_i - x) / |x_i - x|
    """
    if alpha.shape[1] > 8:  # a few random mixtures of the outputs have the same mean square
        alpha = alpha @ rng.standard_normal((alpha.shape[1], 8)).astype(alpha.dtype)
    distances = np.sqrt(squared_distances(queries, points))
    pull = np.exp(-distances) / np.where(distances > 0.01, distances, np.inf)  # k has a corner at 0
    squares = np.zeros(points.shape[1])
    for own in alpha.T:
        gradient = pull @ (own[:, None] * points) - (pull @ own)[:, None] * queries
        squares += (gradient**2).mean(axis=0)
    return np.sqrt(squares).astype(points.dtype)


def _log_odds(shares: np.ndarray) -> np.ndarray:
    return np.arcsinh(shares / _SOFT_ZERO) - np.arcsinh((1 - shares) / _SOFT_ZERO)


@dataclass(eq=False, kw_only=True)
class KernelRidge(Regressor, KernelMachine):
    """It fits the mean, whatever its `loss`."""


@dataclass(eq=False, kw_only=True)
class KernelRidgeClassifier(Classifier, KernelMachine):
    """Kernel ridge on each class's indicator, calibrated on held-out rows."""
