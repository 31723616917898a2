"""Gradient boosting: each tree takes one small Newton step on the loss of the trees before it.

With several classes a leaf holds a value for each, so one tree a round serves them all.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.models.base import Classifier, Fit, Rows
from foldwise.models.inner_split import deal
from foldwise.models.losses import cross_entropy, cross_entropy_derivatives, prior_scores
from foldwise.models.matrices import Matrix
from foldwise.models.trees.binning import Binning
from foldwise.models.trees.forest import Forest, Tree, add_tree
from foldwise.models.trees.growing import grow_tree
from foldwise.models.trees.kernel import width_of
from foldwise.models.trees.sampling import sample_rows
from foldwise.models.trees.splits import Rules

_CHECK_EVERY = 5


@dataclass(eq=False, kw_only=True)
class BoostedTrees(Classifier):
    """`categorical` lists the columns that hold level codes; NaN is a missing value."""

    allows_missing = True

    rounds: int = 3000
    patience: int | None = 50
    learning_rate: float = 0.05
    depth: int = 6
    l2: float = 5.0
    min_curvature: float = 1.0
    min_gain: float = 0.0
    level_cost: float = 0.5
    level_smoothing: float = 10.0
    row_share: float = 0.5
    column_share: float = 0.4
    max_bins: int = 256
    bags: int = 1
    parts: int = 10
    categorical: tuple[int, ...] = ()
    seed: int = 0

    def _fit(self, X: Matrix, targets: np.ndarray, watched: Rows | None) -> Fit:
        rng = np.random.default_rng(self.seed)
        binning = Binning.fit(X, np.isin(np.arange(X.shape[1]), self.categorical), self.max_bins)
        bins = binning.apply(X)
        base = prior_scores(targets).astype(np.float32)
        part = deal(targets, self.parts, rng) if self.patience else np.full(len(targets), -1)
        bags = [
            _Booster(self, binning, bins, targets, part == bag, base, rng)
            for bag in range(self.bags)
        ]
        losses, best = [], self.rounds
        for done in range(1, self.rounds + 1):
            checkpoint()
            for bag in bags:
                bag.add_round()
            if self.patience and done % _CHECK_EVERY == 0:
                losses.append(np.concatenate([bag.held_losses() for bag in bags]).mean())
                best = (int(np.argmin(losses)) + 1) * _CHECK_EVERY
                if done - best >= self.patience:
                    break
        trees = [
            tree._replace(values=tree.values / np.float32(len(bags)))
            for bag in bags
            for tree in bag.trees[:best]
        ]
        gains = np.sum([bag.gains for bag in bags], axis=0)
        return Fit(
            Forest.of(binning, base, trees, gains), {"stopping_loss": list(map(float, losses))}
        )


class _Booster:
    """One sequence of trees, trained on all rows but the held ones."""

    def __init__(
        self,
        model: BoostedTrees,
        binning: Binning,
        bins: np.ndarray,
        targets: np.ndarray,
        held: np.ndarray,
        base: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.rng = model, rng
        self.sizes, self.categorical = binning.sizes, binning.categorical
        order = np.argsort(held, kind="stable")
        self.bins, self.targets = bins[order], np.asfortranarray(targets[order])
        self.count = len(held) - int(held.sum())
        self.scores = np.repeat(base[:, None], len(held), axis=1)
        self.width = width_of(len(base))
        self.packed = np.zeros(self.count * len(base), np.int64)
        # Each round reads a random window of these, which is far cheaper than drawing anew.
        self.draws = rng.random(2 * self.count + 4096, np.float32)
        self.trees: list[Tree] = []
        self.gains = np.zeros(bins.shape[1])

    def add_round(self) -> None:
        model, count = self.model, self.count
        slope, curvature = cross_entropy_derivatives(self.scores.T[:count], self.targets[:count])
        draws = self.draws[self.rng.integers(len(self.draws) - count) :]
        rows, unit = sample_rows(
            slope.T, curvature.T, model.row_share, draws, self.width, self.packed
        )
        columns = len(self.sizes)
        features = np.sort(
            self.rng.permutation(columns)[
                : max(round(model.column_share * columns), min(columns, 3))
            ]
        )
        rules = Rules(
            model.l2 / unit,
            model.min_curvature / unit,
            model.min_gain / unit,
            model.level_cost / unit,
            model.level_smoothing / unit,
        )
        tree = Tree(
            *grow_tree(
                self.bins,
                rows,
                self.packed,
                features.astype(np.uintp),
                self.sizes,
                self.categorical,
                rules,
                model.depth,
                model.learning_rate,
                self.width,
                self.gains,
            )
        )
        add_tree(self.bins, *tree, self.width, self.scores)
        self.trees.append(tree)

    def held_losses(self) -> np.ndarray:
        return cross_entropy(self.scores.T[self.count :], self.targets[self.count :])[0]
