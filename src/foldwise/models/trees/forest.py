"""Forests: the mean of many deep trees, each grown on other rows and with other chances.

A random forest (Breiman 2001) gives each feature that a node tries its best cut. Extra trees
(Geurts, Ernst and Wehenkel 2006) give each a random one, which is quicker and smoother.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint, out_of_time
from foldwise.dealing import Deck
from foldwise.models.estimators import Classifier, Regressor
from foldwise.models.losses import LOSSES, Loss, Softmax
from foldwise.models.model import Fit, Model, Rows, require
from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.deep_trees import Examples, Limits, Luck, grow_deep_tree
from foldwise.models.trees.ensemble import Ensemble
from foldwise.models.trees.kernel import is_compiled
from foldwise.models.trees.ranges import require_count, require_share
from foldwise.models.trees.tree import Leaves, Questions, Tree, masks_of
from foldwise.models.trees.votes import OutOfBag, Votes

_PERIODS = 10  # long enough that few out-of-bag rows have a neighbour in time in the bag
_PRIOR_ROWS = 10.0  # draws a rare level's mean towards that of all rows


@dataclass(eq=False, kw_only=True)
class Forest(Model):
    """`cuts` is "random" for extra trees, or "best" for a random forest.

    A tree trains on `row_share` of the rows, and the others calibrate it. A node with at least
    `min_split` rows tries about `column_share` of the features. `categorical` lists the columns
    that hold level codes; NaN is a missing value.
    """

    trees: int = 100
    cuts: str = "random"
    column_share: float = 0.4
    row_share: float = 0.8
    min_split: int = 2
    depth: int | None = None
    categorical: Sequence[int] = ()
    seed: int = 0

    @classmethod
    def must_compile(cls) -> bool:
        return not is_compiled(grow_deep_tree)

    def check_settings(self) -> None:
        for name in ("trees", "min_split"):
            require_count(name, getattr(self, name))
        if self.depth is not None:
            require_count("depth", self.depth)
        require(self.cuts in ("random", "best"), "cuts", "random or best", self.cuts)
        for name in ("row_share", "column_share"):
            require_share(name, getattr(self, name))

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        if rows.weight is not None:
            rows = rows.take(np.flatnonzero(rows.weight))
        rng = np.random.default_rng(self.seed)
        prior = rows.shares() @ rows.targets
        binning = Binning.fit(rows.X, self.categorical)
        rows = replace(rows, X=binning.apply(rows.X))
        ranking = _rank_bins(rows, binning.categorical, prior)
        examples, questions = _examples(rows, ranking, loss), _questions(ranking)
        by_label = examples.label.argsort(kind="stable").astype(np.uint32)

        trees: list[Tree] = []
        gains, unit = np.zeros(len(ranking)), _units(rows.deck, rng)
        out_of_bag = OutOfBag(rows)
        while len(trees) < self.trees and not (trees and out_of_time()):
            checkpoint()
            in_bag = self._draw_bag(unit, rng)
            trees.append(self._grow(examples, by_label[in_bag[by_label]], gains, rng))
            out_of_bag.add(trees[-1], questions, in_bag)

        ensemble = Ensemble.of(binning, np.zeros_like(prior), trees, questions, gains)
        name = next(name for name, one in LOSSES.items() if isinstance(loss, type(one)))
        votes = Votes(ensemble.averaged(len(trees)), name, prior, np.zeros_like(prior))
        return Fit(out_of_bag.calibrate(votes))

    def _draw_bag(self, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A mask of the rows of `row_share` of the units."""
        count = int(unit.max()) + 1
        return (rng.permutation(count) < max(round(self.row_share * count), 1))[unit]

    def _grow(
        self, examples: Examples, rows: np.ndarray, gains: np.ndarray, rng: np.random.Generator
    ) -> Tree:
        tried = max(round(self.column_share * len(gains)), 1)
        limits = Limits(int(self.depth or len(rows)), int(self.min_split), tried)
        luck = Luck(*rng.random((2, 2 * len(rows) + len(gains)), np.float32))
        histogram = np.zeros((MAX_BINS, 1 + examples.outputs)) if self.cuts == "best" else None
        branches, leaves = grow_deep_tree(examples, rows, limits, luck, histogram, gains)
        # Copies, as these are views of room for the largest tree that there could be.
        branches = branches._replace(question=branches.question.copy(), child=branches.child.copy())
        return Tree(branches, Leaves(*(array.copy() for array in leaves)))


@dataclass(eq=False, kw_only=True)
class RandomForest(Classifier, Forest):
    """For classes, with scikit-learn's conventions. `cuts="random"` makes it extra trees."""

    allows_missing = True

    cuts: str = "best"


@dataclass(eq=False, kw_only=True)
class RandomForestRegressor(Regressor, Forest):
    """For amounts, with scikit-learn's conventions. `cuts="random"` makes it extra trees."""

    allows_missing = True

    cuts: str = "best"


def _units(deck: Deck, rng: np.random.Generator) -> np.ndarray:
    """What each row goes in or out of a bag with: its period, its group, or only itself."""
    together = deck.groups if deck.moments is None else deck.deal(_PERIODS, rng)
    if together is None or together.min() == together.max():
        return np.arange(len(deck))
    return np.unique(together, return_inverse=True)[1]


def _rank_bins(rows: Rows, categorical: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each bin's rank, (features, MAX_BINS). A number's bins are in order, with missing lowest.

    Levels are ordered once, by their mean target along the direction in which they differ most,
    and then cut like numbers (Wright and König 2019).
    """
    ranking = np.tile(np.arange(MAX_BINS, dtype=np.uint8), (len(categorical), 1))
    weight = rows.shares() * len(rows)
    for feature in np.flatnonzero(categorical):
        level = rows.X[:, feature]
        members = sparse.csc_array((weight, level, np.arange(len(level) + 1)))
        sizes = members.sum(axis=1)[:, None]
        means = (members @ rows.targets - sizes * prior) / (sizes + _PRIOR_ROWS)
        direction = np.linalg.svd(means * np.sqrt(sizes), full_matrices=False).Vh[0]
        ranking[feature, : len(means)] = (means @ direction).argsort(kind="stable").argsort()
    return ranking


def _examples(rows: Rows, ranking: np.ndarray, loss: Loss) -> Examples:
    label, amounts = np.zeros(len(rows)), rows.targets
    if isinstance(loss, Softmax):
        label, amounts = rows.targets.argmax(axis=1), np.ones((len(rows), 1))
    return Examples(
        ranks=np.ascontiguousarray(np.take_along_axis(ranking, rows.X.T, axis=1)),
        weight=(rows.shares() * len(rows)).astype(np.float32),
        label=label.astype(np.uint32),
        amounts=np.ascontiguousarray(amounts, np.float32),
        outputs=rows.targets.shape[1],
    )


def _questions(ranking: np.ndarray) -> Questions:
    """Every cut of every feature, numbered as `grow_deep_tree` numbers them."""
    cuts = np.arange(MAX_BINS, dtype=np.uint8)[:, None]
    masks = np.concatenate([masks_of(ranks > cuts) for ranks in ranking])
    feature = np.arange(len(ranking), dtype=np.uint32).repeat(MAX_BINS)
    return Questions(np.pad(feature, (1, 0)), np.pad(masks, ((1, 0), (0, 0))))
