"""A tree as arrays, and walking rows down it."""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.kernel import kernel, part, signed, unsigned

MASK_WORDS = MAX_BINS // 64

# This many rows step down together. Their loads overlap, as none waits for another.
_BLOCK = 256


class Questions(NamedTuple):
    """What nodes ask of a row: is the bit set, in a mask, that stands for its bin of a feature?

    One form serves a number's cut, a set of levels and the side for missing values.
    """

    feature: np.ndarray  # (questions,) uint32
    masks: np.ndarray  # (questions, MASK_WORDS) uint64


class Branches(NamedTuple):
    """A row moves from a node to its `child`, or to `child + 1` if the answer is yes.

    A leaf is its own child and its answer is always no, so every row can take `depth` steps.
    """

    question: np.ndarray  # (nodes,) uint32
    child: np.ndarray  # (nodes,) uint32
    depth: int


class Leaves(NamedTuple):
    """A sparse matrix (nodes, outputs): node n has the entries from `starts[n]` to `starts[n + 1]`.

    Of many classes, a leaf has something to say about only a few.
    """

    starts: np.ndarray  # (nodes + 1,) uint32
    outputs: np.ndarray  # (entries,) uint32
    values: np.ndarray  # (entries,) float32


class Tree(NamedTuple):
    branches: Branches
    leaves: Leaves


def masks_of(goes_right: np.ndarray) -> np.ndarray:
    """From booleans (questions, MAX_BINS) to bits (questions, MASK_WORDS)."""
    return np.packbits(goes_right, axis=1, bitorder="little").view("<u8")


@kernel
def find_leaves(
    bins: np.ndarray, questions: Questions, branches: Branches, root: int
) -> np.ndarray:
    """The node that each row of `bins` ends in."""
    feature, words = questions.feature, questions.masks.ravel()
    question, child, depth = branches
    nodes = np.empty(len(bins), np.uint32)
    nodes[:] = root
    for start in range(0, len(bins), _BLOCK):
        block, reached = bins[start : start + _BLOCK], nodes[start : start + _BLOCK]
        for _ in range(depth):
            for row in range(unsigned(len(block))):
                node = reached[row]
                asked = unsigned(question[node])
                bit = unsigned(block[row, feature[asked]])
                word = words[asked * unsigned(MASK_WORDS) + (bit >> unsigned(6))]
                reached[row] = child[node] + ((word >> (bit & unsigned(63))) & unsigned(1))
    return nodes


@kernel
def add_leaves(leaves: Leaves, nodes: np.ndarray, scores: np.ndarray) -> None:
    """Add the values of each row's node to `scores`, (outputs, rows)."""
    starts, outputs, values = leaves
    for row in range(unsigned(len(nodes))):
        node = unsigned(nodes[row])
        entry, end = unsigned(starts[node]), unsigned(starts[node + unsigned(1)])
        while entry < end:
            scores[outputs[entry], row] += values[entry]
            entry += unsigned(1)


@part
def partition(
    column: np.ndarray, goes_right: np.ndarray, rows: np.ndarray, spare: np.ndarray
) -> int:
    """Move those of `rows` that go left to the front, keeping their order, and count them."""
    lefts = rights = unsigned(0)
    for row in rows:
        side = unsigned(goes_right[column[row]])
        rows[lefts] = spare[rights] = row  # writing both is cheaper than guessing wrong
        lefts += unsigned(1) - side
        rights += side
    for place in range(rights):
        rows[lefts + place] = spare[place]
    return signed(lefts)
