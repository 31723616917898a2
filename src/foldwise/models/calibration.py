"""Turning a linear model's raw scores into honest probabilities (Platt 1999).

    calibrated = slope * scores + prior

The scores of training rows are too confident, so the slope is fitted on held-out rows, scored by a
trial model that did not see them. Few classes also get a shift each, and a matrix that lets each
lean on the others' scores (Guo et al. 2017). Those are easily overfitted, so they are penalised.
"""

import numpy as np
from scipy.linalg import block_diag

from foldwise.models.linear import LinearScorer
from foldwise.models.losses import Loss, Softmax
from foldwise.models.model import Rows
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.thinning import thinned

HELD_SHARE = 0.25
# The matrix grows with the square of the classes, and needs some held rows of each.
_FEW_CLASSES, _ROWS_A_CLASS = 32, 10
# Scores enough to settle these few parameters.
_MOST_SCORES = 500_000
# Penalties, in rows' worth.
_SLOPE_PENALTY, _SHIFT_PENALTY, _MATRIX_PENALTY = 1e-3, 0.5, 5.0


def calibrated(
    final: LinearScorer, trial: LinearScorer, held: Rows, loss: Loss, prior: np.ndarray
) -> LinearScorer:
    """`final`, corrected as `trial` needs to be on the `held` rows. `prior` is the scores
    (outputs,) to fall back on if the model's own say nothing.
    """
    held = held.take(thinned(len(held), _MOST_SCORES // len(prior)))
    scores, targets, shares = trial.scores(held.X), held.targets, held.shares()
    if isinstance(loss, Softmax):
        scores -= scores.mean(axis=1, keepdims=True)  # changes no probability
        slope, matrix, shift = _fit(scores, targets, shares, loss, prior)
        matrix = matrix - matrix.mean(axis=0) if matrix.size else matrix
    else:  # yes/no targets have nothing to do with each other
        each = [
            _fit(scores[:, [k]], targets[:, [k]], shares, loss, prior[[k]])
            for k in range(len(prior))
        ]
        slopes, matrices, shifts = zip(*each, strict=True)
        slope, matrix, shift = np.hstack(slopes), block_diag(*matrices), np.hstack(shifts)

    def mapped(values: np.ndarray) -> np.ndarray:
        return slope * values + values[..., : len(matrix)] @ matrix

    return LinearScorer(mapped(final.weights), mapped(final.intercept) + shift)


def _fit(
    scores: np.ndarray, targets: np.ndarray, shares: np.ndarray, loss: Loss, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slope (1,), the matrix (outputs or 0, outputs) and the shift (outputs,)."""
    rows, outputs = scores.shape
    spread = float(np.sqrt(np.mean(scores**2))) or 1.0
    scores, targets = scores / spread, _softened(targets, scores)
    inputs, penalties = np.empty((rows, 0)), []
    if outputs <= min(_FEW_CLASSES, rows / _ROWS_A_CLASS):
        inputs = np.column_stack([scores, np.ones(rows)])
        penalties = [_MATRIX_PENALTY] * outputs + [_SHIFT_PENALTY]
    penalty = np.append(_SLOPE_PENALTY, np.repeat(penalties, outputs)) / rows

    def goal(flat: np.ndarray) -> tuple[float, np.ndarray]:
        adjusted = flat[0] * scores + inputs @ flat[1:].reshape(-1, outputs) + prior
        losses, by_score = loss.value_and_gradient(adjusted, targets)
        by_score *= shares[:, None]
        gradient = np.append((by_score * scores).sum(), inputs.T @ by_score)
        return float(shares @ losses + penalty @ flat**2 / 2), gradient + penalty * flat

    start = np.append(1.0, np.zeros(len(penalty) - 1))
    found, _ = minimise(goal, start, tolerance=1e-6)
    rest = found[1:].reshape(-1, outputs)
    return found[:1] / spread, rest[:-1] / spread, prior + rest[-1:].sum(axis=0)


def _softened(targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """One imagined mistake, spread over all rows, keeps a perfect split from certainty. It goes to
    each row's likeliest wrong class.
    """
    rows, outputs = targets.shape
    rival = 1.0 - targets
    if outputs > 1:
        rival = np.arange(outputs) == np.where(targets, -np.inf, scores).argmax(axis=1)[:, None]
    return ((rows + 1.0) * targets.astype(float) + rival) / (rows + 2)
