"""Gradient boosting: each tree takes one small Newton step on the loss of the trees before it.

With several classes a leaf holds a value for each, so one tree a round serves them all.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.base import Classifier, Fit, Rows
from foldwise.models.inner_split import deal
from foldwise.models.losses import prior_scores
from foldwise.models.matrices import Matrix
from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.booster import Booster
from foldwise.models.trees.forest import Forest

_CHECK_EVERY = 5
_MIN_IMPROVEMENT = 2e-5


@dataclass(eq=False, kw_only=True)
class BoostedTrees(Classifier):
    """`categorical` lists the columns that hold level codes; NaN is a missing value.

    The training rows are dealt into `parts`. Each of `bags` boosters holds another part out, and
    all stop when the held rows' loss has not fallen for `patience` rounds; their scores are
    averaged. With `patience=None` they train on all rows for `rounds`.
    """

    allows_missing = True

    rounds: int = 3000
    patience: int | None = 50
    learning_rate: float = 0.05
    depth: int = 6
    l2: float = 10.0
    min_curvature: float = 0.5
    level_cost: float = 0.5
    level_smoothing: float = 20.0
    row_share: float = 0.5
    column_share: float = 0.45
    max_bins: int = MAX_BINS
    bags: int = 1
    parts: int = 10
    categorical: tuple[int, ...] = ()
    seed: int = 0

    def _fit(self, X: Matrix, targets: np.ndarray, watched: Rows | None) -> Fit:
        if not (1 <= self.depth <= 16 and 3 <= self.max_bins <= MAX_BINS and X.shape[1]):
            raise ValueError(f"Trees need depth 1 to 16, max_bins 3 to {MAX_BINS}, and a feature")
        rng = np.random.default_rng(self.seed)
        binning = Binning.fit(X, np.isin(np.arange(X.shape[1]), self.categorical), self.max_bins)
        bins = binning.apply(X)
        base = prior_scores(targets).astype(np.float32)
        part = deal(targets, self.parts, rng) if self.patience else np.full(len(targets), -1)
        bags = [
            Booster(self, binning, bins, targets, part == bag, base, rng)
            for bag in range(self.bags)
        ]
        rounds, history = self._boost(bags)
        trees = [tree for bag in bags for tree in bag.trees[:rounds]]
        forest = Forest.of(binning, base, trees, np.sum([bag.gains for bag in bags], axis=0))
        forest.values[...] /= len(bags)
        return Fit(forest, history)

    def _boost(self, bags: list[Booster]) -> tuple[int, dict[str, list[float]]]:
        """Return the best number of rounds, and the held rows' loss along the way."""
        checked: list[float] = []
        losses: list[float] = []
        best, least = self.rounds, np.inf
        for done in range(1, self.rounds + 1):
            checkpoint()
            for bag in bags:
                bag.add_round()
            if self.patience and done % _CHECK_EVERY == 0:
                checked.append(done)
                losses.append(float(np.concatenate([bag.held_losses() for bag in bags]).mean()))
                if losses[-1] < least - _MIN_IMPROVEMENT:
                    best, least = done, losses[-1]
                elif done - best >= self.patience:
                    break
        return best, {"rounds": checked, "stopping_loss": losses} if losses else {}
