"""From the mean of a forest's leaves to calibrated scores on a loss's link scale.

A forest's shares are too timid where the classes are well apart, too bold where they are not, and
often exactly 0. So they are drawn a little towards the prior, and then rescaled (Platt scaling):

    scores = slope * link((1 - smoothing) * mean + smoothing * prior) + intercept
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.models.losses import LOSSES
from foldwise.models.matrices import Matrix
from foldwise.models.model import Rows
from foldwise.models.solvers.lbfgs import minimise
from foldwise.models.thinning import thinned
from foldwise.models.trees.ensemble import Ensemble
from foldwise.models.trees.tree import Questions, Tree, add_leaves, find_leaves

# Tried in this order, until the loss rises.
_SMOOTHINGS = (0.6, 0.3, 0.1, 0.03, 0.01, 0.003)
# In rows' worth. They keep a perfect split from certainty, and a rare class from its few rows.
_SLOPE_PENALTY, _SHIFT_PENALTY = 1.0, 10.0
_MOST_SCORES = 500_000  # rows times outputs: plenty for these few parameters
_TOLERANCE = 1e-6  # about what single precision can tell apart


@dataclass(frozen=True)
class Votes:
    """`loss` is a name in LOSSES. `prior` and `intercept` are (outputs,)."""

    trees: Ensemble
    loss: str
    prior: np.ndarray
    intercept: np.ndarray
    slope: float = 1.0
    smoothing: float = 0.01  # until it is calibrated, enough to keep a share of 0 from certainty

    def __post_init__(self) -> None:
        shapes = {one.shape for one in (self.trees.base, self.prior, self.intercept)}
        if len(shapes) > 1 or self.loss not in LOSSES:
            raise ValueError("the forest's calibration does not fit its trees")

    @property
    def gains(self) -> np.ndarray:
        return self.trees.gains

    def scores(self, X: Matrix) -> np.ndarray:
        return self._linked(self.trees.scores(X)) * self.slope + self.intercept

    def calibrated(self, means: np.ndarray, rows: Rows, voters: float) -> Self:
        """Fitted to `rows`, whose `means` come from the trees that did not train on them. `voters`
        is the share of the trees that these are.
        """
        best, least = self, np.inf
        for smoothing in (0.0,) if LOSSES[self.loss].fits_amounts else _SMOOTHINGS:
            trial, value = replace(best, smoothing=smoothing)._rescaled(means, rows)
            if value > least:
                break
            best, least = trial, value
        # Smoothing is like more trees that vote for the prior. Among all, they count for less.
        imagined = voters * best.smoothing / (1 - best.smoothing)
        return replace(best, smoothing=imagined / (1 + imagined))

    def _linked(self, means: np.ndarray) -> np.ndarray:
        return LOSSES[self.loss].link(means + self.smoothing * (self.prior - means))

    def _rescaled(self, means: np.ndarray, rows: Rows) -> tuple[Self, float]:
        """With the best slope and intercept, and the loss that they reach."""
        loss, shares = LOSSES[self.loss], rows.shares()
        centre = loss.link(self.prior)
        centred = np.asfortranarray(self._linked(means) - centre, np.float32)
        targets = np.asfortranarray(rows.targets)
        # The parameters are the slope and then each output's shift.
        usual = np.append(1.0, np.zeros(len(centre)))
        penalty = np.append(_SLOPE_PENALTY, np.full(len(centre), _SHIFT_PENALTY)) / len(rows)

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            scores = centred * np.float32(point[0]) + (centre + point[1:]).astype(np.float32)
            losses, by_score = loss.value_and_gradient(scores, targets)
            gradient = np.append(shares @ (by_score * centred).sum(axis=1), shares @ by_score)
            value = shares @ losses + penalty @ (point - usual) ** 2 / 2
            return float(value), gradient + penalty * (point - usual)

        found, _ = minimise(objective, usual, tolerance=_TOLERANCE)
        found[0] = max(found[0], 0)  # on noise, chance could turn the votes upside down
        slope, shift = float(found[0]), found[1:]
        value, _ = objective(found)
        return replace(self, slope=slope, intercept=centre * (1 - slope) + shift), value


class OutOfBag:
    """Each training row's votes from the trees that did not train on it. `rows.X` holds bins."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.sums = np.zeros(rows.targets.T.shape, np.float32)
        self.voters = np.zeros(len(rows))

    def add(self, tree: Tree, questions: Questions, in_bag: np.ndarray) -> None:
        if tree.branches.depth == 0:  # a lone leaf says nothing of any row
            return
        nodes = np.zeros(len(in_bag), np.uint32)  # rows in the bag stay at the root, which is empty
        nodes[~in_bag] = find_leaves(self.rows.X[~in_bag], questions, tree.branches, 0)
        add_leaves(tree.leaves, nodes, self.sums)
        self.voters += ~in_bag

    def calibrate(self, votes: Votes) -> Votes:
        judged = np.flatnonzero(self.voters)
        if not len(judged):
            return votes
        judged = judged[thinned(len(judged), _MOST_SCORES // len(self.sums) + 1)]
        means = (self.sums[:, judged] / self.voters[judged]).T
        share = float(self.voters[judged].mean()) / len(votes.trees.depths)
        return votes.calibrated(means, self.rows.take(judged), share)
