"""One sequence of trees being grown: its rows, their scores so far, and the next round."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.models.losses import Loss
from foldwise.models.trees.binning import Binning
from foldwise.models.trees.ensemble import Tree, add_tree
from foldwise.models.trees.growing import grow_tree
from foldwise.models.trees.kernel import width_of
from foldwise.models.trees.sampling import sample_rows
from foldwise.models.trees.splits import Rules

if TYPE_CHECKING:
    from foldwise.models.trees.boosting import Boosting


class Booster:
    """Trains on all but the `held` rows, which are kept last and only scored."""

    def __init__(
        self,
        model: "Boosting",
        binning: Binning,
        bins: np.ndarray,
        targets: np.ndarray,
        weight: np.ndarray,
        loss: Loss,
        held: np.ndarray,
        base: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.rng = model, rng
        self.sizes, self.categorical = binning.sizes, binning.categorical
        order = np.argsort(held, kind="stable")
        self.bins, self.targets = bins[order], np.asfortranarray(targets[order])
        self.loss, self.weight = loss, weight[order]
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
        window, columns, fineness, offset = self.rng.random(4).tolist()
        slope, curvature = self.loss.gradient_and_hessian(
            self.scores.T[:count], self.targets[:count]
        )
        slope, curvature = (one * self.weight[:count, None] for one in (slope, curvature))
        draws = self.draws[int(window * (len(self.draws) - count)) :]
        rows, unit = sample_rows(
            slope.T, curvature.T, float(model.row_share), draws, self.width, self.packed
        )
        rules = Rules(
            max(model.l2, 1e-6) / unit,
            max(model.min_curvature, 1e-6) / unit,
            model.level_cost / unit,
            max(model.level_smoothing, 1e-6) / unit,
            # Some trees may cut only in a few places: steps in ever other places sum to a curve.
            cuts=int(4 * 32**fineness),
            offset=int(offset * 2**30),
        )
        features = self._draw_features(model.column_share * (0.4 + 1.2 * columns))
        grown = grow_tree(
            self.bins,
            rows,
            self.packed,
            features,
            self.sizes,
            self.categorical,
            rules,
            model.depth,
            float(model.learning_rate),
            self.width,
            self.gains,
        )
        self.trees.append(Tree(*grown))
        add_tree(self.bins, *grown, self.width, self.scores)

    def held_losses(self) -> np.ndarray:
        held = slice(self.count, None)
        losses = self.loss.value_and_gradient(self.scores.T[held], self.targets[held])[0]
        return losses * self.weight[held]

    def _draw_features(self, share: float) -> np.ndarray:
        """Without replacement, favouring the features that have gained most so far."""
        total = len(self.gains)
        odds = np.sqrt(self.gains + (self.gains.sum() / total / 10 + 1e-9))
        drawn = (self.rng.standard_exponential(total) / odds).argsort()
        wanted = total if self.model.column_share >= 1 else max(round(share * total), 3)
        return np.sort(drawn[:wanted]).astype(np.uintp)
