"""Blending: a weighted sum of the models' scores, put through the loss's link.

The weights are positive but need not sum to 1, so the blend also corrects over-confidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foldwise.models.losses import LOSSES, Loss
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.thinning import thinned
from foldwise.training.study import Study

# No one model can veto a class outright.
_LEAST_PROBABILITY = 1e-6
# The pull towards equal weights, in rows' worth; it matters only on small data.
_PULL = 4.0
# More models are more alike, so that luck has more say in their weights, and the pull grows.
_FEW_MODELS = 5
# A handful of weights is settled long before this many of a model's predictions.
_MOST_CELLS = 500_000


class Combiner(Protocol):
    def combine(self, predictions: Sequence[np.ndarray]) -> np.ndarray: ...


@dataclass(frozen=True)
class Blend:
    """Scores are measured from `centre`, (outputs,): an amount's mean, and otherwise 0."""

    loss: str
    weights: np.ndarray
    centre: np.ndarray

    def combine(self, predictions: Sequence[np.ndarray]) -> np.ndarray:
        return LOSSES[self.loss].predict(self.scores(predictions))

    def scores(self, predictions: Sequence[np.ndarray]) -> np.ndarray:
        total = np.tile(self.centre, (len(predictions[0]), 1))
        for weight, one in zip(self.weights, predictions, strict=True):
            total += weight * (scores_of(one, LOSSES[self.loss]) - self.centre)
        return total


def scores_of(predictions: np.ndarray, loss: Loss) -> np.ndarray:
    if loss.fits_amounts:
        return predictions
    return loss.link(predictions.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def fit_blend(study: Study, rows: np.ndarray, predictions: Sequence[np.ndarray]) -> Blend:
    """The weights with the least loss on those rows. They are squares, to stay positive."""
    loss, units = study.loss, study.units
    some = thinned(len(rows), _MOST_CELLS // study.targets.shape[1])
    targets, share = units.apply(study.targets[rows[some]]), study.shares_of(rows[some])
    # (models, outputs, rows)
    scores = np.stack(
        [((scores_of(one[some], loss) - units.mean) / units.deviation).T for one in predictions]
    )
    equal = 1 / len(scores)
    crowding = max(len(scores) / _FEW_MODELS, 1) ** 2
    pull = crowding * _pull(loss, scores.mean(axis=0).T, targets) / len(rows)

    def objective(roots: np.ndarray) -> tuple[float, np.ndarray]:
        weights = roots**2
        losses, gradient = loss.value_and_gradient(np.tensordot(weights, scores, 1).T, targets)
        by_weight = np.tensordot(scores, gradient.T * share, 2) + pull * (weights - equal)
        return losses @ share + pull / 2 * np.sum((weights - equal) ** 2), 2 * roots * by_weight

    roots = minimise(objective, np.full(len(scores), equal**0.5), tolerance=1e-9)[0]
    return Blend(study.task.loss, roots**2, units.mean)


def _pull(loss: Loss, scores: np.ndarray, targets: np.ndarray) -> float:
    """Towards equal weights. A row of many classes says more than one of two. An amount's few
    outliers would otherwise set the weights, so heavy tails (a Gaussian's kurtosis is 3) add to it.
    """
    if not loss.fits_amounts:
        return float(_PULL / targets.shape[1] ** 0.5)
    losses = loss.value_and_gradient(scores, targets)[0]
    kurtosis = np.mean(losses**2) / max(losses.mean() ** 2, 1e-30)
    return float(_PULL * loss.dispersion(losses.mean()) * max(kurtosis / 3, 1) ** 2)


def cross_fitted(
    study: Study,
    predictions: Sequence[np.ndarray],
    fit: Callable[[Study, np.ndarray, Sequence[np.ndarray]], Combiner] = fit_blend,
) -> np.ndarray:
    """Combine each part of the out-of-fold rows by what was fitted on the other parts."""
    combined = np.empty_like(predictions[0])
    for own in (study.oof_part == part for part in np.unique(study.oof_part)):
        combiner = fit(study, study.oof_rows[~own], [one[~own] for one in predictions])
        combined[own] = combiner.combine([one[own] for one in predictions])
    return combined
