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
)
from foldwise.models.logistic import LogisticProblem
from foldwise.models.losses import hinge
from foldwise.models.matrices import Matrix, by_row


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
            platt = _calibration(margins[:, index].copy(), targets[held])
            margin = vars(machine.scorer)
            calibrated = LinearScorer(
                margin["weights"] @ platt.weights, platt.scores(margin["intercept"])
            )
            yield replace(machine, scorer=calibrated)


def _calibration(margins: np.ndarray, targets: np.ndarray) -> LinearScorer:
    rows, outputs = targets.shape
    # One imagined row of every class keeps a rare or perfectly split class from certainty.
    classes = max(outputs, 2)
    softened = (targets.astype(float) * rows + 1) / (rows + classes)
    penalty = np.full(outputs, 0.1 / rows * max(margins.var(), 1e-12))
    return LinearScorer.unpack(LogisticProblem(margins, softened).solve(penalty, 1e-7))
