"""The full-batch solver of linear models: L-BFGS steps from a Hessian that is seldom remade."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from foldwise.cancellation import out_of_time
from foldwise.models.losses import Loss
from foldwise.models.model import Rows
from foldwise.models.solvers.curvature import Curvature
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.solvers.objective import linear_scores, objective

# A well-posed problem needs a handful; a solve that has used this many gives up.
_MAX_HESSIANS = 40
# Steps with one Hessian. L-BFGS forgets its moves at each new one, so the fewest is a few times
# its memory. Outputs that share a Hessian gain little from a new one.
_FEWEST_STEPS, _FEWEST_IF_SHARED, _MOST_STEPS = 26, 60, 100
# Stands for a penalty of 0, so that a constant column does not divide by 0.
_LEAST_PENALTY = 1e-14


class LinearProblem:
    """One data set, solved for one penalty after another.

    Each solve starts from the last optimum and the last Hessian. A Hessian is dear, so a new one
    is made only once the steps taken with the old one have cost as much. A `rough_start` suits a
    path, whose first and heaviest penalties hide a Hessian's errors.

    `parameters` is (features + 1, outputs). `stopped_short` says that the last solve ran out of
    steps, not of time, before it reached its tolerance.
    """

    def __init__(self, rows: Rows, loss: Loss, rough_start: bool = False) -> None:
        self.X, self.targets, self.loss = Design(rows.X), rows.targets, loss
        self.weight = rows.relative_weight()
        self.parameters = np.zeros((self.X.shape[1] + 1, self.targets.shape[1]))
        self.parameters[-1] = loss.best_constant(rows.targets, rows.weight)
        self.stopped_short = False
        self.refresh_curvature(rough_start)

    def solve(self, penalty: np.ndarray, tolerance: float) -> np.ndarray:
        """`penalty` has one value a column."""
        penalty = np.maximum(penalty, _LEAST_PENALTY)
        goal = partial(objective, self.loss, self.X, self.targets, self.weight, penalty[:, None])
        for _ in range(_MAX_HESSIANS):
            shared = len(self.curvature.blocks) < self.targets.shape[1]
            fewest = _FEWEST_IF_SHARED if shared else _FEWEST_STEPS
            allowance = int(np.clip(self.curvature.cost_in_gradients, fewest, _MOST_STEPS))
            if self._steps_taken >= allowance:
                self.refresh_curvature()
            self.parameters, steps = minimise(
                goal, self.parameters, self.curvature.inverse(penalty), tolerance, allowance
            )
            self._steps_taken += steps
            self.stopped_short = steps == allowance
            if not self.stopped_short:
                break
        return self.parameters

    def path(self, penalties: Sequence[float], tolerance: float) -> Iterator[np.ndarray]:
        """The optimum for each penalty. It moves smoothly with log(penalty), so each solve starts
        further along the line through the last two.
        """
        strides = np.diff(np.log(np.maximum(penalties, _LEAST_PENALTY)))
        before = self.parameters
        for index, penalty in enumerate(penalties):
            last = self.parameters
            if index > 1 and strides[index - 2] and not out_of_time():
                onward = np.clip(strides[index - 1] / strides[index - 2], 0, 1)
                self.parameters = last + onward * (last - before)
            before = last
            yield self.solve(np.full(self.X.shape[1], penalty), tolerance)

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and Hessian (rows, outputs) in the latest scores, times the rows' weight."""
        scores = linear_scores(self.X, self.parameters)
        gradient, hessian = self.loss.gradient_and_hessian(scores, self.targets)
        if self.weight is None:
            return gradient, hessian
        return gradient * self.weight[:, None], hessian * self.weight[:, None]

    def refresh_curvature(self, rough: bool = False) -> None:
        self.curvature = Curvature(self.X, self.derivatives()[1], rough)
        self._steps_taken = 0
