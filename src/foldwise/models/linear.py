"""The linear model:

    scores = X w + b        minimise  mean(loss(scores, targets)) + penalty / 2 * |w|^2

The loss makes it logistic regression, softmax regression, ridge or median regression.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from foldwise.models.curves import Curves
from foldwise.models.estimators import Classifier, Estimator, Regressor
from foldwise.models.losses import Loss
from foldwise.models.matrices import Matrix, times
from foldwise.models.model import Fit, Rows, require
from foldwise.models.solvers.linear_descent import LinearDescent
from foldwise.models.solvers.newton import LinearProblem
from foldwise.models.solvers.objective import linear_scores

# Training rows that the curves are measured on: enough for a smooth line.
MEASURED_ROWS = 4000


@dataclass(frozen=True)
class LinearScorer:
    """`weights` is (features, outputs) and `intercept` (outputs,)."""

    weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def unpack(cls, parameters: np.ndarray) -> Self:
        return cls(parameters[:-1].astype(float), parameters[-1].astype(float))

    def scores(self, X: Matrix) -> np.ndarray:
        return times(X, self.weights) + self.intercept


@dataclass(eq=False, kw_only=True)
class LinearModel(LinearDescent):
    """`solver` is "lbfgs", which stops within about `tolerance` of the least objective, or a rule
    of mini-batch descent. The default tolerance is 5e-8 for one output and 1e-6 for more.
    """

    tuned = "penalty"

    penalty: float = 1e-3
    solver: str = "lbfgs"
    tolerance: float | None = None

    def train_path(
        self, rows: Rows, loss: Loss, values: Sequence[float], watched: Rows | None = None
    ) -> Iterator[Fit]:
        if self.solver == "lbfgs":
            return self._full_batch(rows, loss, values)
        return self._mini_batch(rows, loss, values, watched)

    def _full_batch(self, rows: Rows, loss: Loss, penalties: Sequence[float]) -> Iterator[Fit]:
        problem = LinearProblem(rows, loss, rough_start=len(penalties) > 1)
        tolerance = self.tolerance or (5e-8 if rows.targets.shape[1] == 1 else 1e-6)
        for penalty, optimum in zip(penalties, problem.path(penalties, tolerance), strict=True):
            warning = (
                f"L-BFGS stopped short of its tolerance at the penalty {penalty:g}. "
                "Raise the penalty or the tolerance, or scale the columns."
            )
            yield Fit(
                LinearScorer.unpack(optimum), warning=warning if problem.stopped_short else None
            )

    def _mini_batch(
        self, rows: Rows, loss: Loss, penalties: Sequence[float], watched: Rows | None
    ) -> Iterator[Fit]:
        history = Curves(rows, watched, loss, MEASURED_ROWS)
        for parameters in self.descend(rows, loss, penalties):
            history.record(partial(linear_scores, parameters=parameters))
        for index in range(len(penalties)):
            yield Fit(LinearScorer.unpack(parameters[:, index]), history.curves(index))

    def solvers(self) -> list[str]:
        return ["lbfgs", *super().solvers()]

    def check_settings(self) -> None:
        super().check_settings()
        require(self.penalty >= 0, "penalty", "0 or more", self.penalty)
        require((self.tolerance or 0) >= 0, "tolerance", "0 or more", self.tolerance)


class LinearEstimator(Estimator):
    """Offers a fitted LinearScorer under scikit-learn's names, in the targets' own units."""

    scorer_: LinearScorer

    @property
    def coef_(self) -> np.ndarray:
        return self._shaped_as_y(self.scorer_.weights * self._scale.deviation).T

    @property
    def intercept_(self) -> np.ndarray:
        return self._shaped_as_y(self._scale.undo(self.scorer_.intercept[None]))[0]


@dataclass(eq=False, kw_only=True)
class LogisticRegression(Classifier, LinearEstimator, LinearModel):
    """With more than two classes, softmax regression. scikit-learn's C is 1 / (penalty * rows)."""


@dataclass(eq=False, kw_only=True)
class Ridge(Regressor, LinearEstimator, LinearModel):
    """scikit-learn's alpha is penalty * rows. With loss="absolute", median regression."""
