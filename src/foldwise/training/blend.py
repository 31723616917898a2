"""Blending: a weighted sum of the models' log probabilities, put through the softmax.

The weights are positive but need not sum to 1, so the blend also corrects over-confidence.
"""

from collections.abc import Sequence

import numpy as np

from foldwise.models.losses import cross_entropy, probabilities, targets_of
from foldwise.models.solvers.lbfgs import minimise

# No one model can veto a class outright.
_FLOOR = 1e-6
# The pull towards equal weights, in rows' worth; it matters only on small data.
_PULL = 4.0


def blend(predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    return probabilities(
        np.sum([w * _scores(p) for w, p in zip(weights, predictions, strict=True)], axis=0)
    )


def fit_weights(predictions: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
    """The weights with the least log loss. They are squares, which keeps them positive."""
    scores = np.stack([_scores(p).T for p in predictions])
    targets = targets_of(y, predictions[0].shape[1])
    equal, pull = 1 / len(scores), _PULL / len(y)

    def objective(roots: np.ndarray) -> tuple[float, np.ndarray]:
        weights = roots**2
        losses, slope = cross_entropy(np.tensordot(weights, scores, 1).T, targets)
        gradient = np.tensordot(scores, slope.T, 2) / len(y) + pull * (weights - equal)
        return losses.mean() + pull / 2 * np.sum((weights - equal) ** 2), 2 * roots * gradient

    return minimise(objective, np.full(len(scores), equal**0.5), tolerance=1e-8)[0] ** 2


def cross_fitted_blend(
    predictions: Sequence[np.ndarray], y: np.ndarray, part: np.ndarray
) -> np.ndarray:
    """Blend each part of the rows with weights fitted on the other parts."""
    blended = np.empty_like(predictions[0])
    for own in (part == index for index in np.unique(part)):
        weights = fit_weights([p[~own] for p in predictions], y[~own])
        blended[own] = blend([p[own] for p in predictions], weights)
    return blended


def _scores(predicted: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(predicted, _FLOOR))
    return np.diff(logs) if logs.shape[1] == 2 else logs
