"""Fitted trees, stored compactly, and the sum of their leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from foldwise.cancellation import checkpoint
from foldwise.models.matrices import Matrix
from foldwise.models.trees.binning import Binning
from foldwise.models.trees.tree import (
    MASK_WORDS,
    Branches,
    Leaves,
    Questions,
    Tree,
    add_leaves,
    find_leaves,
)


@dataclass(frozen=True)
class Ensemble:
    """A forest has millions of nodes, so each stores as little as it can.

    Nodes are numbered breadth first across all the trees, the roots first. The children of the
    i-th node that splits are then nodes `trees + 2 i` and the next, and need no storing.
    """

    binning: Binning
    base: np.ndarray  # (outputs,) the scores before any tree
    depths: np.ndarray  # (trees,)
    is_split: np.ndarray  # (nodes,)
    question: np.ndarray  # (splits,) a place in `feature` and `masks`
    feature: np.ndarray  # (questions,)
    masks: np.ndarray  # (questions, MASK_WORDS)
    leaf_sizes: np.ndarray  # (leaves,) how many entries each has
    leaf_outputs: np.ndarray  # (entries,)
    leaf_values: np.ndarray  # (entries,) in multiples of `unit`
    unit: float
    gains: np.ndarray  # (features,) the summed gain of each one's splits

    def __post_init__(self) -> None:
        # The kernels check no index, and an ensemble may come from a file.
        splits = int(np.count_nonzero(self.is_split))
        if not (
            self.is_split.dtype == bool
            and self.is_split.shape == (len(self.depths) + 2 * splits,)
            and _are_below(self.depths, len(self.depths), splits + 1)
            and _are_below(self.question, splits, len(self.feature))
            and _are_below(self.feature, len(self.masks), len(self.binning.categorical))
            and self.masks.dtype == np.uint64
            and self.masks.shape[1:] == (MASK_WORDS,)
            and _are_below(self.leaf_sizes, len(self.is_split) - splits, len(self.base) + 1)
            and _are_below(self.leaf_outputs, self.leaf_sizes.sum(), len(self.base))
            and self.leaf_values.shape == self.leaf_outputs.shape
        ):
            raise ValueError("the trees' arrays do not fit together")

    @classmethod
    def of(
        cls,
        binning: Binning,
        base: np.ndarray,
        trees: Sequence[Tree],
        questions: Questions,
        gains: np.ndarray,
    ) -> Self:
        """Pack `trees`, which all draw on `questions`."""
        branches, leaves = zip(*trees, strict=True)
        sizes = [len(one.child) for one in branches]
        roots = np.cumsum([0, *sizes[:-1]])
        child = np.concatenate([one.child for one in branches]) + np.repeat(roots, sizes)
        order = _breadth_first(child, roots)
        is_split = child[order] != order

        question = np.concatenate([one.question for one in branches])[order[is_split]]
        is_asked = np.bincount(question, minlength=len(questions.feature)) > 0
        entries = sparse.csr_array(
            (
                np.concatenate([one.values for one in leaves]),
                np.concatenate([one.outputs for one in leaves]),
                np.cumsum(np.concatenate([[0], *(np.diff(one.starts) for one in leaves)])),
            ),
            shape=(len(child), len(base)),
        )[order[~is_split]]
        return cls(
            binning=binning,
            base=base.astype(np.float32),
            depths=_narrowed(np.array([one.depth for one in branches])),
            is_split=is_split,
            question=_narrowed((np.cumsum(is_asked) - 1)[question]),
            feature=_narrowed(questions.feature[is_asked]),
            masks=questions.masks[is_asked],
            leaf_sizes=_narrowed(np.diff(entries.indptr)),
            leaf_outputs=_narrowed(entries.indices),
            leaf_values=entries.data,
            unit=1.0,
            gains=gains,
        )

    @classmethod
    def of_nodes(
        cls,
        binning: Binning,
        base: np.ndarray,
        feature: np.ndarray,
        child: np.ndarray,
        masks: np.ndarray,
        values: np.ndarray,
        depths: np.ndarray,
        starts: np.ndarray,
        gains: np.ndarray,
    ) -> Self:
        """From model format 1, where every node has a mask and a value for each output, and tree
        t owns the nodes from `starts[t]` to `starts[t + 1]`.
        """
        trees = []
        for begin, end, depth in zip(starts[:-1], starts[1:], depths, strict=True):
            entries = sparse.csr_array(values[begin:end])
            branches = Branches(np.arange(begin, end), child[begin:end], depth)
            trees.append(Tree(branches, Leaves(entries.indptr, entries.indices, entries.data)))
        return cls.of(binning, base, trees, Questions(feature, masks), gains)

    def averaged(self, count: int) -> Self:
        """With every leaf divided by `count`, and rounded to 16 bits, which halves its size."""
        step = float(np.abs(self.leaf_values).max(initial=0)) / np.iinfo(np.int16).max or 1.0
        values = np.rint(self.leaf_values / step).astype(np.int16)
        return replace(self, leaf_values=values, unit=self.unit * step / count)

    def scores(self, X: Matrix) -> np.ndarray:
        bins, scores = self.binning.apply(X), np.repeat(self.base[:, None], X.shape[0], axis=1)
        questions, question, child = self._unpacked_branches()
        leaves = self._unpacked_leaves()
        for root, depth in enumerate(self.depths.tolist()):
            checkpoint()
            nodes = find_leaves(bins, questions, Branches(question, child, depth), root)
            add_leaves(leaves, nodes, scores)
        return scores.T

    def _unpacked_branches(self) -> tuple[Questions, np.ndarray, np.ndarray]:
        """The questions, with one more for the leaves, and every node's question and child."""
        nodes, splits = len(self.is_split), np.flatnonzero(self.is_split)
        question = np.full(nodes, len(self.feature), np.uint32)
        child = np.arange(nodes, dtype=np.uint32)
        question[splits], child[splits] = self.question, np.arange(len(self.depths), nodes, 2)
        feature = np.pad(self.feature.astype(np.uint32), (0, 1))
        return Questions(feature, np.pad(self.masks, ((0, 1), (0, 0)))), question, child

    def _unpacked_leaves(self) -> Leaves:
        sizes = np.zeros(len(self.is_split) + 1, np.uint32)
        sizes[1:][~self.is_split] = self.leaf_sizes
        values = self.leaf_values.astype(np.float32) * np.float32(self.unit)
        return Leaves(sizes.cumsum(dtype=np.uint32), self.leaf_outputs.astype(np.uint32), values)


def _breadth_first(child: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """All the nodes, a level at a time."""
    levels = [roots]
    while len(level := levels[-1]):
        if sum(map(len, levels)) > len(child):
            raise ValueError("the trees' arrays do not fit together")  # a node is its own ancestor
        left = child[level][child[level] != level]
        levels.append(np.column_stack([left, left + 1]).ravel())
    return np.concatenate(levels)


def _narrowed(places: np.ndarray) -> np.ndarray:
    return places.astype(np.min_scalar_type(int(places.max(initial=0))))


def _are_below(places: np.ndarray, count: int, limit: int) -> bool:
    """Whether these are `count` whole numbers, from 0 to below `limit`."""
    return places.dtype.kind == "u" and places.shape == (count,) and bool((places < limit).all())
