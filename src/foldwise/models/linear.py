"""What linear models share: scores = X w + b, a penalised objective, and descent on it.

Solvers see w and b as one array, (features + 1, ..., outputs), with b in the last row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple, Self

import numpy as np

from foldwise.models.base import Classifier, Fit, Rows
from foldwise.models.losses import Loss, loss_and_accuracy
from foldwise.models.matrices import Matrix, times, transposed_times
from foldwise.models.solvers.descent import descend, history_of
from foldwise.models.solvers.design import Design
from foldwise.models.thinning import thinned

RATES = {"sgd": 1.0, "momentum": 0.03, "adagrad": 0.2, "adam": 0.01}
_MEASURED_ROWS = 4000


class Pace(NamedTuple):
    """The defaults of descent: epochs enough for `row_visits`, each of about `batches` steps."""

    row_visits: int
    most_epochs: int
    batches: int
    least_batch: int
    rates: dict[str, float]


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
    """

    pace: ClassVar = Pace(1_500_000, 30, 40, 16, RATES)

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
    ) -> Iterator[np.ndarray]:
        """Train for every penalty side by side, as columns of the same products.

        Yields the parameters after each epoch, as (features + 1, penalties, outputs).
        """
        (rows, features), pace = X.shape, self.pace
        parameters = np.zeros((features + 1, len(penalties), targets.shape[1]), X.dtype)
        penalty = np.array(penalties, X.dtype)[:, None]
        mean = transposed_times(X, np.full((rows, 1), self.center / rows, X.dtype))[:, 0]
        rate = self.learning_rate or pace.rates.get(self.solver, 0.0)

        def uncentred(centred: np.ndarray) -> np.ndarray:
            plain = centred.copy()  # (x - mean) w + b = x w + (b - mean w)
            plain[-1] -= (mean @ centred.reshape(features + 1, -1)[:-1]).reshape(centred.shape[1:])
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
            batch_size=self.batch_size
            or int(np.clip(rows // pace.batches, pace.least_batch, 1024)),
            rng=np.random.default_rng(self.seed),
        )
        count = self.epochs or int(np.clip(pace.row_visits // rows, 5, pace.most_epochs))
        return map(uncentred, islice(epochs, count))


def measured_fits(
    loss: Loss, epochs: Iterator[np.ndarray], training: Rows, watched: Rows | None
) -> list[Fit]:
    """Each penalty's last parameters, with its curves. Training's are from a sample of its rows."""
    some = thinned(len(training[1]), _MEASURED_ROWS)
    parts = list(filter(None, [(training[0][some], training[1][some]), watched]))
    measured = []
    for last in epochs:
        measured.append(
            [loss_and_accuracy(loss, linear_scores(X, last), t[:, None]) for X, t in parts]
        )
    return [
        Fit(LinearScorer.unpack(last[:, index].astype(float)), history_of(curves.tolist()))
        for index, curves in enumerate(np.moveaxis(np.array(measured), -1, 0))
    ]
