"""One sequence of boosted trees: its rows, their scores so far, and the next round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.models.losses import Loss, Pair
from foldwise.models.model import Rows
from foldwise.models.trees.binning import Binning
from foldwise.models.trees.growing import Grown, grow_tree
from foldwise.models.trees.histograms import DrawnRows
from foldwise.models.trees.leaves import Step, newton_leaves
from foldwise.models.trees.sampling import sample_features, sample_rows, sketch
from foldwise.models.trees.splits import SplitRules
from foldwise.models.trees.tree import Branches, Questions, Tree, add_leaves, find_leaves, masks_of

_LEAST = 1e-6  # stands in for a divisor of 0
_FEWEST_CUTS, _MOST_CUTS = 4, 128
_VERY_WIDE = 1000
_SPARE_DRAWS = 4096  # so that even a tiny table has many windows on its draws


@dataclass(eq=False, kw_only=True)
class RoundSettings:
    """`l2`, `min_hessian` and `level_smoothing` are sums of Hessians: for amounts, numbers of rows.

    A leaf holds values for at most `leaf_outputs` of the outputs. With `clip`, splits for amounts
    see no gradient beyond that many times the mean one, so that outliers do not choose them.
    """

    learning_rate: float = 0.05
    depth: int = 6
    l2: float = 10.0
    min_hessian: float = 0.5
    level_cost: float = 0.5
    level_smoothing: float = 20.0
    row_share: float = 0.5
    column_share: float = 0.45
    leaf_outputs: int = 10
    clip: float | None = None


class Round(NamedTuple):
    """Node n of the tree asks question n, and gained `gain[n]` by it."""

    tree: Tree
    questions: Questions
    gain: np.ndarray


@dataclass(frozen=True)
class Problem:
    """What all the boosters of a fit share. `rows.X` holds bins; `base` is the best constant."""

    rows: Rows
    binning: Binning
    loss: Loss
    base: np.ndarray


class Booster:
    """Trains on all but the `held` rows, which are kept last and only scored."""

    def __init__(
        self, settings: RoundSettings, problem: Problem, held: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.settings, self.loss, self.rng = settings, problem.loss, rng
        self.sizes, self.categorical = problem.binning.sizes, problem.binning.categorical
        rows = problem.rows.take(np.argsort(held, kind="stable"))
        self.bins, self.targets = rows.X, np.asfortranarray(rows.targets, np.float32)
        self.weight = None if rows.weight is None else rows.weight.astype(np.float32)
        # Of a very wide table a tree sees few columns, and reads a copy of those far more quickly.
        self.by_feature = self.bins.T.copy() if len(self.sizes) > _VERY_WIDE else None
        self.count = len(held) - int(held.sum())
        self.scores = np.repeat(problem.base[:, None], len(held), axis=1)  # (outputs, rows)
        # Each round reads a random window of these, which is far cheaper than drawing anew.
        self.draws = rng.random(2 * self.count + _SPARE_DRAWS, np.float32)
        self.packed = np.zeros(self.count, np.int64)
        self.gains = np.zeros(len(self.sizes))
        self.rounds: list[Round] = []

    def add_round(self) -> None:
        settings = self.settings
        gradient, hessian = self._derivatives()
        l2 = max(float(settings.l2), _LEAST)
        if self.loss.fits_amounts:
            grown, l2 = self._grow_by_least_squares(gradient), l2 * float(hessian.mean())
        else:
            grown = self._grow(gradient, hessian)
        questions = Questions(grown.feature, masks_of(grown.goes_right))
        branches = Branches(np.arange(len(grown.child), dtype=np.uint32), grown.child, grown.depth)
        nodes = find_leaves(self.bins, questions, branches, 0)

        outputs = min(len(gradient), settings.leaf_outputs)
        step = Step(float(settings.learning_rate), l2, int(outputs))
        leaves = newton_leaves(gradient, hessian, nodes, len(grown.child), step)
        add_leaves(leaves, nodes, self.scores)
        self.gains += np.bincount(grown.feature, grown.gain, len(self.gains))
        self.rounds.append(Round(Tree(branches, leaves), questions, grown.gain))

    def held_loss(self) -> float:
        held = slice(self.count, None)
        weight = None if self.weight is None else self.weight[held]
        return self.loss.mean(self.scores.T[held], self.targets[held], weight)

    def _derivatives(self) -> Pair:
        """The training rows' weighted gradient and Hessian, (outputs, rows)."""
        own = slice(self.count)
        gradient, hessian = self.loss.gradient_and_hessian(self.scores.T[own], self.targets[own])
        gradient, hessian = np.ascontiguousarray(gradient.T), np.ascontiguousarray(hessian.T)
        if self.weight is None:
            return gradient, hessian
        return gradient * self.weight[own], hessian * self.weight[own]

    def _grow_by_least_squares(self, gradient: np.ndarray) -> Grown:
        """For amounts, splits fit the gradient and ignore the Hessian (Friedman 2001). The gradient
        is given a size of 1, so that the settings mean the same however small it has become.
        """
        if self.settings.clip:
            limit = self.settings.clip * np.abs(gradient).mean()
            gradient = gradient.clip(-limit, limit)
        size = max(float(np.vdot(gradient, gradient) / gradient.size) ** 0.5, _LEAST)
        weight = 1 if self.weight is None else self.weight[: self.count]
        return self._grow(gradient * (1 / size), np.full_like(gradient, weight))

    def _grow(self, gradient: np.ndarray, hessian: np.ndarray) -> Grown:
        settings = self.settings
        gradient, hessian = sketch(gradient, hessian, self.rng)
        window, breadth, fineness, offset = self.rng.random(4).tolist()
        draws = self.draws[int(window * (len(self.draws) - self.count)) :]
        rows, unit = sample_rows(gradient, hessian, float(settings.row_share), draws, self.packed)
        # From 40% to 160% of the share: narrow trees add variety, and wide ones interactions.
        share = 1 if settings.column_share == 1 else settings.column_share * (0.4 + 1.2 * breadth)
        features = sample_features(self.gains, share, self.rng)
        starts = np.zeros(len(features) + 1, np.uintp)
        starts[1:] = self.sizes[features].cumsum()
        bins, places = self.bins, features
        if self.by_feature is not None:
            bins = self.by_feature[features].T.copy()
            places = np.arange(len(features), dtype=np.uintp)
        sample = DrawnRows(bins, self.packed, rows, places, self.categorical[features], starts)
        rules = SplitRules(
            depth=int(settings.depth),
            l2=max(float(settings.l2), _LEAST) / unit,
            min_hessian=max(float(settings.min_hessian), _LEAST) / unit,
            level_cost=float(settings.level_cost) / unit,
            level_smoothing=max(float(settings.level_smoothing), _LEAST) / unit,
            # Some trees may cut only in a few places: steps in ever other places sum to a curve.
            cuts=int(_FEWEST_CUTS * (_MOST_CUTS / _FEWEST_CUTS) ** fineness),
            offset=int(offset * 2**30),
        )
        grown = grow_tree(sample, rules)
        return grown._replace(
            feature=features[grown.feature].astype(np.uint32), gain=grown.gain * unit
        )
