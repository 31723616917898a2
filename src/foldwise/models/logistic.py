"""Logistic regression; with more than two classes, softmax regression.

p = sigmoid(X w + b)        minimise  mean(-log p[true class]) + penalty / 2 * |w|^2
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldwise.models.base import Fit, Rows
from foldwise.models.curvature import Curvature, core_columns
from foldwise.models.lbfgs import minimise
from foldwise.models.linear import DescendingClassifier, LinearScorer, linear_scores, objective
from foldwise.models.losses import cross_entropy, cross_entropy_derivatives, prior_scores
from foldwise.models.matrices import Matrix

_MAX_HESSIANS = 20


@dataclass(eq=False, kw_only=True)
class LogisticRegression(DescendingClassifier):
    """`solver` is "lbfgs", which stops within about `tolerance` of the least objective, or a rule
    of mini-batch descent: "sgd", "momentum", "adagrad" or "adam".
    """

    tuned = "penalty"

    penalty: float = 1e-3
    solver: str = "lbfgs"
    tolerance: float = 2e-8

    def _path(
        self, X: Matrix, targets: np.ndarray, values: Sequence[float], watched: Rows | None
    ) -> Iterator[Fit]:
        if self.solver != "lbfgs":
            yield from self._descend(cross_entropy, X, targets, values, watched)
            return
        problem = LogisticProblem(X, targets)
        for penalty in values:
            optimum = problem.solve(np.full(X.shape[1], penalty), self.tolerance)
            yield Fit(LinearScorer.unpack(optimum))


class LogisticProblem:
    """One data set, solved for one penalty after another.

    Each solve starts from the last optimum and the last Hessian. A Hessian is dear, so a new one
    is made only once the steps taken with the old one have cost as much.
    """

    def __init__(self, X: Matrix, targets: np.ndarray) -> None:
        self.X, self.targets = X, targets
        self.parameters = np.vstack(
            [np.zeros((X.shape[1], targets.shape[1])), prior_scores(targets)]
        )
        self._core = core_columns(X)
        self.refresh_curvature()

    def solve(self, penalty: np.ndarray, tolerance: float) -> np.ndarray:
        """`penalty` has one value a column."""
        penalty = np.maximum(penalty, 1e-14)
        goal = partial(objective, cross_entropy, self.X, self.targets, penalty[:, None])
        for _ in range(_MAX_HESSIANS):
            allowance = int(np.clip(self.curvature.cost_in_gradients, 25, 100))
            if self._steps_taken >= allowance:
                self.refresh_curvature()
            self.parameters, steps = minimise(
                goal, self.parameters, self.curvature.inverse(penalty), tolerance, allowance
            )
            self._steps_taken += steps
            if steps < allowance:
                break
        return self.parameters

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's slope and curvature at the latest optimum."""
        return cross_entropy_derivatives(linear_scores(self.X, self.parameters), self.targets)

    def refresh_curvature(self) -> None:
        self.curvature = Curvature(self.X, self.derivatives()[1] / len(self.targets), self._core)
        self._steps_taken = 0
