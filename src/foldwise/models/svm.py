"""The linear support vector machine, by mini-batch descent.

    minimise  C * sum(max(0, 1 - sign * (x w + b))) + |w|^2 / 2

Divided by C n, that is the mean hinge loss with the penalty 1 / (C n). Margins become
probabilities through a logistic regression (Platt scaling), fitted on rows that a trial machine
did not train on, because the margins of training rows are too confident.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.models.base import Fit, Rows
from foldwise.models.inner_split import deal
from foldwise.models.linear import (
    RATES,
    DescendingClassifier,
    LinearScorer,
    Pace,
    linear_scores,
    measured_fits,
    objective,
)
from foldwise.models.losses import cross_entropy, hinge, prior_scores
from foldwise.models.matrices import Matrix, by_row
from foldwise.models.solvers.lbfgs import minimise

# The calibration's penalties, in rows' worth: on its slopes, and on their departure from one slope.
_LIGHT, _FIRM = 0.1, 5.0


@dataclass(eq=False, kw_only=True)
class LinearSVM(DescendingClassifier):
    tuned = "C"
    pace = Pace(400_000, 12, 30, 48, RATES | {"adagrad": 0.3})

    C: float = 1.0

    def _path(
        self, X: Matrix, targets: np.ndarray, values: Sequence[float], watched: Rows | None
    ) -> Iterator[Fit]:
        X, penalties = by_row(X), [1 / (C * len(targets)) for C in values]
        held = deal(targets, 4, np.random.default_rng(self.seed)) == 0
        (trial,) = deque(self._descend(hinge, X[~held], targets[~held], penalties), maxlen=1)
        margins = linear_scores(X[held], trial).astype(float)
        epochs = self._descend(hinge, X, targets, penalties)
        for index, machine in enumerate(measured_fits(hinge, epochs, (X, targets), watched)):
            platt = _calibration(margins[:, index], targets[held])
            margin = vars(machine.scorer)
            calibrated = LinearScorer(
                margin["weights"] @ platt.weights, platt.scores(margin["intercept"])
            )
            yield replace(machine, scorer=calibrated)


def _calibration(margins: np.ndarray, targets: np.ndarray) -> LinearScorer:
    """Each class's score leans on its own margin, by one common slope. A matrix of slopes can do
    better but is easily overfitted, so its departure from that is penalised.
    """
    rows, outputs = targets.shape
    # One imagined row of every class keeps a rare or perfectly split class from certainty.
    softened = (targets.astype(float) * rows + 1) / (rows + max(outputs, 2))
    mean, own = margins.mean(axis=0), np.eye(outputs)
    spread = max((margins - mean).std(), 1e-6)
    scaled, light, firm = (margins - mean) / spread, np.array(_LIGHT / outputs / rows), _FIRM / rows

    def goal(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(cross_entropy, scaled, softened, light, parameters)
        departure = parameters[:-1] - own * parameters[:-1].diagonal().mean()
        gradient[:-1] += firm * departure
        return value + firm / 2 * float(np.vdot(departure, departure)), gradient

    found, _ = minimise(goal, np.vstack([own, prior_scores(targets)]), tolerance=1e-5)
    weights = found[:-1] / spread
    return LinearScorer(weights, found[-1] - mean @ weights)
