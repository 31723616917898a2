"""Gradient boosting: each tree takes one small Newton step on the loss of the trees before it.

With several classes a leaf holds a value for each, so one tree a round serves them all.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.cancellation import checkpoint, out_of_time
from foldwise.models.losses import Loss
from foldwise.models.model import Fit, Model, Rows
from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.ensemble import Ensemble
from foldwise.models.trees.rounds import Booster

_CHECK_EVERY = 5
_MIN_IMPROVEMENT = 2e-5


@dataclass(eq=False, kw_only=True)
class Boosting(Model):
    """`categorical` lists the columns that hold level codes; NaN is a missing value.

    The training rows are dealt into `parts`. Each of `bags` boosters holds another part out, and
    all stop when the held rows' loss has not fallen for `patience` rounds; their scores are
    averaged. With `patience=None` they train on all rows for `rounds`.
    """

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

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        X, targets = rows.X, rows.targets
        weight = (np.ones(len(rows)) if rows.weight is None else rows.weight).astype(np.float32)
        if not (1 <= self.depth <= 16 and 3 <= self.max_bins <= MAX_BINS and X.shape[1]):
            raise ValueError(f"Trees need depth 1 to 16, max_bins 3 to {MAX_BINS}, and a feature")
        rng = np.random.default_rng(self.seed)
        binning = Binning.fit(X, np.isin(np.arange(X.shape[1]), self.categorical), self.max_bins)
        bins = binning.apply(X)
        base = loss.best_constant(targets, rows.weight).astype(np.float32)
        part = rows.deck.deal(self.parts, rng) if self.patience else np.full(len(targets), -1)
        bags = [
            Booster(self, binning, bins, targets, weight, loss, part == bag, base, rng)
            for bag in range(self.bags)
        ]
        rounds, history = self._boost(bags)
        trees = [tree for bag in bags for tree in bag.trees[:rounds]]
        ensemble = Ensemble.of(binning, base, trees, np.sum([bag.gains for bag in bags], axis=0))
        ensemble.values[...] /= len(bags)
        return Fit(ensemble, history, rounds)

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
            if out_of_time():
                best = min(best, done)
                break
        return best, {"rounds": checked, "stopping_loss": losses} if losses else {}
