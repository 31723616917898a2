"""Stacking (Wolpert 1992): a linear model corrects the blend, from every output of every model.

A blend trusts a model equally about every class. A stack can learn where each one is right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.models.linear import LinearScorer
from foldwise.models.losses import LOSSES
from foldwise.models.solvers.lbfgs import minimise
from foldwise.training.blend import Blend, fit_blend
from foldwise.training.study import Study

_ROWS_A_WEIGHT = 10
# The pull of the correction towards 0, in rows' worth.
_PULL = 20.0


@dataclass(frozen=True)
class Stack:
    blend: Blend
    correction: LinearScorer

    def combine(self, predictions: Sequence[np.ndarray]) -> np.ndarray:
        scores = self.blend.scores(predictions) + self.correction.scores(np.hstack(predictions))
        return LOSSES[self.blend.loss].predict(scores)


def can_stack(study: Study, models: int) -> bool:
    return len(study.y) > _ROWS_A_WEIGHT * models * study.targets.shape[1] ** 2


def fit_stack(study: Study, rows: np.ndarray, predictions: Sequence[np.ndarray]) -> Stack:
    blend, units, share = fit_blend(study, rows, predictions), study.units, study.shares_of(rows)
    offset = (blend.scores(predictions) - units.mean) / units.deviation
    targets = units.apply(study.targets[rows])
    X = np.hstack(predictions)
    mean, deviation = X.mean(axis=0), np.tile(units.deviation, len(predictions))
    X = np.column_stack([(X - mean) / deviation, np.ones(len(X))])
    pull = _PULL / len(rows) * study.loss.dispersion(study.loss.mean(offset, targets, share))

    def objective(W: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradient = study.loss.value_and_gradient(offset + X @ W, targets)
        by_weight = X.T @ (gradient * share[:, None]) + pull * W
        return losses @ share + pull / 2 * np.vdot(W, W), by_weight

    start = np.zeros((X.shape[1], targets.shape[1]))
    W, _ = minimise(objective, start, tolerance=1e-7, max_steps=60)
    weights = W[:-1] / deviation[:, None] * units.deviation
    return Stack(blend, LinearScorer(weights, W[-1] * units.deviation - mean @ weights))
