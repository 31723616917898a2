"""Logistic regression; with more than two classes, softmax regression.

p = sigmoid(X w + b)        minimise  mean(-log p[true class]) + penalty / 2 * |w|^2
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldwise.models.base import Fit, Rows
from foldwise.models.linear import (
    DescendingClassifier,
    LinearScorer,
    linear_scores,
    measured_fits,
    objective,
)
from foldwise.models.losses import cross_entropy, cross_entropy_derivatives, prior_scores
from foldwise.models.matrices import Matrix
from foldwise.models.solvers.curvature import Curvature
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.lbfgs import minimise

_MAX_HESSIANS = 40
# The fewest steps with one Hessian. Classes that share one gain little from a new one.
_FEWEST_STEPS, _FEWEST_IF_SHARED = 26, 60
_LEAST_PENALTY = 1e-14


@dataclass(eq=False, kw_only=True)
class LogisticRegression(DescendingClassifier):
    """`solver` is "lbfgs", which stops within about `tolerance` of the least objective, or a rule
    of mini-batch descent: "sgd", "momentum", "adagrad" or "adam". The default tolerance is 5e-8
    for two classes and 1e-6 for more.
    """

    tuned = "penalty"

    penalty: float = 1e-3
    solver: str = "lbfgs"
    tolerance: float | None = None

    def _path(
        self, X: Matrix, targets: np.ndarray, values: Sequence[float], watched: Rows | None
    ) -> Iterator[Fit]:
        if self.solver != "lbfgs":
            epochs = self._descend(cross_entropy, X, targets, values)
            yield from measured_fits(cross_entropy, epochs, (X, targets), watched)
            return
        problem = LogisticProblem(X, targets, rough_start=len(values) > 1)
        tolerance = self.tolerance or (5e-8 if targets.shape[1] == 1 else 1e-6)
        logs = np.log(np.maximum(values, _LEAST_PENALTY))
        optima: list[np.ndarray] = []
        for index, penalty in enumerate(values):
            if index > 1 and logs[index - 1] != logs[index - 2]:
                # The optimum moves smoothly with log(penalty), so start further along its track.
                ratio = (logs[index] - logs[index - 1]) / (logs[index - 1] - logs[index - 2])
                problem.parameters = optima[-1] + np.clip(ratio, 0, 1) * (optima[-1] - optima[-2])
            optima.append(problem.solve(np.full(X.shape[1], penalty), tolerance))
            yield Fit(LinearScorer.unpack(optima[-1]))


class LogisticProblem:
    """One data set, solved for one penalty after another.

    Each solve starts from the last optimum and the last Hessian. A Hessian is dear, so a new one
    is made only once the steps taken with the old one have cost as much. A `rough_start` suits a
    path, whose first and heaviest penalties hide a Hessian's errors.
    """

    def __init__(self, X: Matrix, targets: np.ndarray, rough_start: bool = False) -> None:
        self.X, self.targets = Design(X), targets
        self.parameters = np.vstack(
            [np.zeros((X.shape[1], targets.shape[1])), prior_scores(targets)]
        )
        self.refresh_curvature(rough_start)

    def solve(self, penalty: np.ndarray, tolerance: float) -> np.ndarray:
        """`penalty` has one value a column."""
        penalty = np.maximum(penalty, _LEAST_PENALTY)
        goal = partial(objective, cross_entropy, self.X, self.targets, penalty[:, None])
        for _ in range(_MAX_HESSIANS):
            shared = len(self.curvature.blocks) < self.targets.shape[1]
            fewest = _FEWEST_IF_SHARED if shared else _FEWEST_STEPS
            allowance = int(np.clip(self.curvature.cost_in_gradients, fewest, 100))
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

    def refresh_curvature(self, rough: bool = False) -> None:
        self.curvature = Curvature(self.X, self.derivatives()[1], rough)
        self._steps_taken = 0
