"""Binned rows with whole-number slopes, and plain versions of what the kernels do with them."""

from dataclasses import dataclass

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import build_histogram
from foldwise.models.trees.kernel import width_of
from foldwise.models.trees.splits import Rules

SIZE = 7
EVERY_CUT = Rules(
    l2=1e-6, min_curvature=1.0, level_cost=0.0, level_smoothing=1e-6, cuts=MAX_BINS, offset=0
)


@dataclass
class Node:
    """`slope` and `curvature` are (rows, outputs)."""

    bins: np.ndarray
    slope: np.ndarray
    curvature: np.ndarray

    @classmethod
    def random(cls, seed, outputs=1, rows=120, features=3):
        rng = np.random.default_rng(seed)
        return cls(
            rng.integers(SIZE, size=(rows, features), dtype=np.uint8),
            rng.integers(-1000, 1000, (rows, outputs)),
            rng.integers(1, 250, (rows, outputs)),
        )

    @property
    def packed(self):
        return (self.slope * 2**32 + self.curvature).ravel()

    @property
    def width(self):
        return width_of(self.slope.shape[1])

    def take(self, rows):
        return Node(self.bins[rows], self.slope[rows], self.curvature[rows])

    def histogram(self, rows, features):
        """The kernel's histogram, and where each feature starts in it."""
        starts = np.arange(len(features) + 1, dtype=np.uintp) * SIZE
        cells = np.full(len(features) * SIZE * self.slope.shape[1], -1)
        rows, features = np.array(rows, np.uint32), np.array(features, np.uintp)
        build_histogram(self.bins, rows, self.packed, features, starts, self.width, cells)
        return cells, starts

    def worth(self, rules):
        return (self.slope.sum(axis=0) ** 2 / (self.curvature.sum(axis=0) + rules.l2)).sum()

    def gain(self, right, rules):
        sides = self.take(right), self.take(~right)
        if min(side.curvature.sum() for side in sides) < rules.min_curvature:
            return 0.0
        return sum(side.worth(rules) for side in sides) - self.worth(rules)

    def numeric_splits(self):
        """Which rows go right, for every cut of every feature with missing values on each side."""
        return [
            np.where(column == 0, missing_right, column > cut)
            for column in self.bins.T
            for cut in range(SIZE)
            for missing_right in (False, True)
        ]


def walk(tree, row):
    """The leaf that one row of bins ends in."""
    node = 0
    while tree.child[node] != node:
        word, bit = divmod(int(row[tree.feature[node]]), 64)
        node = int(tree.child[node]) + (int(tree.masks[node, word]) >> bit & 1)
    return node
