"""Binned rows with whole-number gradients, and plain versions of what the kernels do with them."""

from dataclasses import dataclass

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import DrawnRows, build_histogram
from foldwise.models.trees.splits import SplitRules

SIZE = 7
EVERY_CUT = SplitRules(
    depth=1, l2=1e-6, min_hessian=1.0, level_cost=0.0, level_smoothing=1e-6, cuts=MAX_BINS, offset=0
)


@dataclass
class Node:
    bins: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray

    @classmethod
    def random(cls, seed, rows=120, features=3):
        rng = np.random.default_rng(seed)
        return cls(
            rng.integers(SIZE, size=(rows, features), dtype=np.uint8),
            rng.integers(-1000, 1000, rows),
            rng.integers(1, 250, rows),
        )

    @property
    def packed(self):
        return self.gradient * 2**32 + self.hessian

    def take(self, rows):
        return Node(self.bins[rows], self.gradient[rows], self.hessian[rows])

    def sample(self, rows=None, features=None, categorical=False):
        rows = np.array(range(len(self.bins)) if rows is None else rows, np.uint32)
        features = np.array(range(self.bins.shape[1]) if features is None else features, np.uintp)
        starts = np.arange(len(features) + 1, dtype=np.uintp) * SIZE
        kinds = np.full(len(features), categorical)
        return DrawnRows(self.bins, self.packed, rows, features, kinds, starts)

    def histogram(self, rows=None, features=None):
        sample = self.sample(rows, features)
        cells = np.full(len(sample.features) * SIZE, -1)
        build_histogram(sample, sample.rows, cells)
        return cells

    def worth(self, rules):
        return self.gradient.sum() ** 2 / (self.hessian.sum() + rules.l2)

    def gain(self, right, rules):
        sides = self.take(right), self.take(~right)
        if min(side.hessian.sum() for side in sides) < rules.min_hessian:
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


def walk(grown, row):
    """The leaf that one row of bins ends in."""
    node = 0
    while grown.child[node] != node:
        node = int(grown.child[node]) + int(grown.goes_right[node, row[grown.feature[node]]])
    return node
