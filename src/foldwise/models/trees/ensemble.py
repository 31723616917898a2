"""Fitted trees, and walking rows down them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from foldwise.models.matrices import Matrix
from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.kernel import kernel, unsigned, width_of

_BLOCK = 256


class Tree(NamedTuple):
    """By node. A row moves to `child`, or to `child + 1` if its bin's bit is set in `masks`.

    A leaf is its own child and has no bit set, so every row can take `depth` steps.
    """

    feature: np.ndarray
    child: np.ndarray
    masks: np.ndarray
    values: np.ndarray
    depth: int


@dataclass(frozen=True)
class Ensemble:
    """Trees laid end to end: tree t owns the nodes from `starts[t]` to `starts[t + 1]`."""

    binning: Binning
    base: np.ndarray
    feature: np.ndarray
    child: np.ndarray
    masks: np.ndarray
    values: np.ndarray
    depths: np.ndarray
    starts: np.ndarray
    gains: np.ndarray

    def __post_init__(self) -> None:
        # The kernels check no index, and a forest may come from a file.
        sizes = np.diff(self.starts)
        if not (
            self.starts[0] == 0
            and len(sizes) == len(self.depths)
            and (sizes > 0).all()
            and self.starts[-1] == len(self.feature) == len(self.child)
            and self.masks.shape == (len(self.child), MAX_BINS // 64)
            and self.values.shape == (len(self.child), len(self.base))
            and self.feature.dtype == self.child.dtype == np.uint32
            and (self.feature < len(self.binning.categorical)).all()
            and (self.child + self.masks.any(axis=1) * 1.0 < np.repeat(sizes, sizes)).all()
        ):
            raise ValueError("the forest's arrays do not fit together")

    @classmethod
    def of(cls, binning: Binning, base: np.ndarray, trees: list[Tree], gains: np.ndarray) -> Self:
        *by_node, depths = zip(*trees, strict=True)
        feature, child, masks, values = map(np.concatenate, by_node)
        starts = np.cumsum([0, *(len(tree.child) for tree in trees)])
        return cls(binning, base, feature, child, masks, values, np.array(depths), starts, gains)

    def scores(self, X: Matrix) -> np.ndarray:
        scores = np.repeat(self.base[:, None], X.shape[0], axis=1)
        by_node = self.feature, self.child, self.masks, self.values
        width = width_of(len(self.base))
        _add_trees(self.binning.apply(X), *by_node, self.depths, self.starts, width, scores)
        return scores.T


@kernel
def add_tree(
    bins: np.ndarray,
    feature: np.ndarray,
    child: np.ndarray,
    masks: np.ndarray,
    values: np.ndarray,
    depth: int,
    width: int | None,
    scores: np.ndarray,
) -> None:
    """Add the value of each row's leaf to `scores`, (outputs, rows)."""
    outputs = unsigned(1 if width is None else width)
    nodes = np.empty(_BLOCK, np.uint32)
    words = masks.ravel()
    # A block of rows steps down together: their loads overlap, as none waits for another.
    for start in range(0, len(bins), _BLOCK):
        first, count = unsigned(start), unsigned(min(_BLOCK, len(bins) - start))
        nodes[:] = 0
        for _ in range(depth):
            for place in range(count):
                node = unsigned(nodes[place])
                bit = unsigned(bins[first + place, feature[node]])
                word = words[node * unsigned(4) + (bit >> unsigned(6))]
                nodes[place] = child[node] + ((word >> (bit & unsigned(63))) & unsigned(1))
        for output in range(outputs):
            for place in range(count):
                scores[output, first + place] += values[nodes[place], output]


@kernel
def _add_trees(
    bins: np.ndarray,
    feature: np.ndarray,
    child: np.ndarray,
    masks: np.ndarray,
    values: np.ndarray,
    depths: np.ndarray,
    starts: np.ndarray,
    width: int | None,
    scores: np.ndarray,
) -> None:
    for tree in range(len(depths)):
        a, b = starts[tree], starts[tree + 1]
        add_tree(
            bins, feature[a:b], child[a:b], masks[a:b], values[a:b], depths[tree], width, scores
        )
