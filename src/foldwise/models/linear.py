"""What linear models share: scores = X w + b, a penalised objective, and descent on it.

Solvers see w and b as one array, (features + 1, ..., outputs), with b in the last row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from foldwise.models.base import Classifier, Fit, Rows
from foldwise.models.descent import descend, history_of
from foldwise.models.design import Design
from foldwise.models.losses import Loss, loss_and_accuracy
from foldwise.models.matrices import Matrix, times, transposed_times

_DEFAULT_RATES = {"sgd": 1.0, "momentum": 0.03, "adagrad": 0.2, "adam": 0.01}


@dataclass(frozen=True)
class LinearScorer:
    weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def unpack(cls, parameters: np.ndarray) -> Self:
        return cls(parameters[:-1].copy(), parameters[-1].copy())

    def scores(self, X: Matrix) -> np.ndarray:
        return times(X, self.weights) + self.intercept


def linear_scores(X: Matrix | Design, parameters: np.ndarray) -> np.ndarray:
    flat = parameters.reshape(len(parameters), -1).astype(X.dtype, copy=False)
    return (X @ flat[:-1] + flat[-1]).reshape(X.shape[0], *parameters.shape[1:])


def objective(
    loss: Loss, X: Matrix | Design, targets: np.ndarray, penalty: np.ndarray, parameters: np.ndarray
) -> tuple[float, np.ndarray]:
    """mean loss + penalty / 2 * |w|^2, and its gradient: X' slope / n + penalty * w."""
    row_losses, slope = loss(linear_scores(X, parameters), targets)
    rows = len(slope)
    weights = parameters[:-1]
    gradient = np.empty_like(parameters)
    pull = np.multiply(penalty, weights, out=gradient[:-1])
    value = row_losses.sum(dtype=float) / rows + np.vdot(pull, weights) / 2
    gradient[:-1] += transposed_times(X, slope.reshape(rows, -1)).reshape(weights.shape) / rows
    gradient[-1] = slope.sum(axis=0, dtype=float) / rows
    return float(value), gradient


@dataclass(eq=False)
class LinearClassifier(Classifier):
    """Offers a fitted LinearScorer under scikit-learn's names."""

    @property
    def coef_(self) -> np.ndarray:
        return vars(self.scorer_)["weights"].T

    @property
    def intercept_(self) -> np.ndarray:
        return vars(self.scorer_)["intercept"]


@dataclass(eq=False, kw_only=True)
class DescendingClassifier(LinearClassifier):
    """A linear model that can be trained by mini-batch descent.

    `center` descends as if each column's mean were 0. The optimum is the same, but much nearer.
    Without `epochs`, small data gets 30 and large data as few as 5.
    """

    _ROW_VISITS = 1_500_000

    solver: str = "adagrad"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    center: bool = True
    seed: int = 0

    def _descend(
        self,
        loss: Loss,
        X: Matrix,
        targets: np.ndarray,
        penalties: Sequence[float],
        watched: Rows | None,
    ) -> list[Fit]:
        """Train for every penalty side by side, as columns of the same products."""
        rows, features = X.shape
        parameters = np.zeros((features + 1, len(penalties), targets.shape[1]), X.dtype)
        penalty = np.array(penalties, X.dtype)[:, None]
        mean = np.asarray(X.mean(axis=0) * self.center, X.dtype)
        rate = self.learning_rate or _DEFAULT_RATES.get(self.solver, 0.0)

        def uncentred(centred: np.ndarray) -> np.ndarray:
            plain = centred.copy()  # (x - mean) w + b = x w + (b - mean w)
            plain[-1] -= np.tensordot(mean, centred[:-1], 1)
            return plain

        def gradient(batch: Matrix, batch_targets: np.ndarray) -> np.ndarray:
            _, slope = objective(
                loss, batch, batch_targets[:, None], penalty, uncentred(parameters)
            )
            slope[:-1] -= np.multiply.outer(mean, slope[-1])
            if self.solver in ("sgd", "momentum"):  # a heavy penalty must not overshoot 0
                slope[:-1] /= 1 + rate * penalty
            return slope

        epochs = descend(
            parameters,
            gradient,
            X,
            targets,
            rule=self.solver,
            rate=rate,
            batch_size=self.batch_size or int(np.clip(rows // 40, 16, 1024)),
            rng=np.random.default_rng(self.seed),
        )
        measured = []
        for average in islice(epochs, self.epochs or int(np.clip(self._ROW_VISITS // rows, 5, 30))):
            best = uncentred(average)
            measured.append(
                [
                    loss_and_accuracy(loss, linear_scores(part[0], best), part[1][:, None])
                    for part in filter(None, [(X, targets), watched])
                ]
            )
        return [
            Fit(
                LinearScorer.unpack(best[:, index].astype(float)),
                history_of(np.array(measured)[..., index].tolist()),
            )
            for index in range(len(penalties))
        ]
