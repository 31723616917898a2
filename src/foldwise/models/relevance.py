"""A penalty for each block of columns, learned from the training rows by the evidence rule.

An L2 penalty is a Gaussian prior on the weights. The prior variance under which the labels are
likeliest satisfies

    variance = |w|^2 / (the number of weights that the data determines)

so fitting and re-estimating take turns. A block with little to say leans on its kind's variance.
Variances are in units of the noise, which for amounts is estimated in the same turns.
"""

import numpy as np

from foldwise.models.solvers.newton import LinearProblem
from foldwise.models.solvers.objective import linear_scores

_ROUNDS = 3
TYPICAL_VARIANCE = 0.1  # of an indicator's effect on the log odds
_KIND_WEIGHT = 3.0  # in weights' worth
_TOLERANCE = 1e-5
_FEW_ROWS = 20.0
_LEAST_DISPERSION = 1e-3  # a target without noise must not switch the penalty off


def prior_variances(
    problem: LinearProblem, block: np.ndarray, kind: np.ndarray
) -> tuple[np.ndarray, float]:
    """`block` and `kind` number each column's. Returns their prior variances, and the noise."""
    rows, outputs = problem.targets.shape
    variance, dispersion = np.full(len(block), TYPICAL_VARIANCE), 1.0
    for _ in range(_ROUNDS):
        penalty = 1 / (rows * variance)
        size = (problem.solve(penalty, _TOLERANCE)[:-1] ** 2).sum(axis=1)
        determined = outputs * problem.curvature.determined_share(penalty)
        dispersion = _dispersion(problem, determined.sum() / outputs)
        size /= dispersion
        of_kind = (_total(size, kind) + TYPICAL_VARIANCE / 10) / (_total(determined, kind) + 0.1)
        variance = (_total(size, block) + _KIND_WEIGHT * of_kind) / (
            _total(determined, block) + _KIND_WEIGHT
        )
    problem.solve(1 / (rows * variance), _TOLERANCE)
    squares = problem.X.squares(np.ones((rows, 1)))[:, 0]
    return widened(variance, _total(squares, block) / np.bincount(block)[block]), dispersion


def widened(variance: np.ndarray, rows_each: np.ndarray | float) -> np.ndarray:
    """Evidence takes the likelihood for a Gaussian, which understates the variance of indicators
    that have only a few rows each.
    """
    return variance * (1 + _FEW_ROWS / np.maximum(rows_each, 1))


def _dispersion(problem: LinearProblem, determined: float) -> float:
    """Each weight that the data determines has absorbed one row's worth of the noise."""
    (rows, outputs), loss = problem.targets.shape, problem.loss
    mean = loss.mean(linear_scores(problem.X, problem.parameters), problem.targets, problem.weight)
    return max(
        loss.dispersion(mean / outputs * rows / max(rows - determined, 1)), _LEAST_DISPERSION
    )


def _total(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.bincount(group, values)[group]
