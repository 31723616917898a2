"""Growing one boosted tree, depth first, so that only one histogram a level is alive."""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import DrawnRows, build_histogram
from foldwise.models.trees.kernel import kernel, signed
from foldwise.models.trees.splits import SplitRules, find_split
from foldwise.models.trees.tree import partition


class Grown(NamedTuple):
    """By node; `feature` is a slot. A leaf is its own child, and sends no bin right."""

    feature: np.ndarray
    goes_right: np.ndarray  # (nodes, MAX_BINS)
    child: np.ndarray
    gain: np.ndarray
    depth: int


@kernel
def grow_tree(sample: DrawnRows, rules: SplitRules) -> Grown:
    """A node owns `sample.rows[begin[node]:end[node]]`; the rows are reordered to keep it so."""
    rows = sample.rows
    capacity = min(2 ** (rules.depth + 1), 2 * len(rows) + 1)
    feature, child = np.zeros(capacity, np.uint32), np.zeros(capacity, np.uint32)
    goes_right, gain = np.zeros((capacity, MAX_BINS), np.bool_), np.zeros(capacity, np.float64)
    begin, end = np.zeros(capacity, np.intp), np.zeros(capacity, np.intp)
    depth = np.zeros(capacity, np.intp)
    spare = np.empty(len(rows), np.uint32)

    # A stack of the nodes that wait to be split, and of their histograms. The root is first.
    waiting = np.zeros(rules.depth + 1, np.intp)
    histograms = np.empty((rules.depth + 1, signed(sample.starts[-1])), np.int64)
    end[0] = len(rows)
    build_histogram(sample, rows, histograms[0])
    top, nodes, deepest = 0, 1, 0

    while top >= 0:
        node, histogram = waiting[top], histograms[top]
        top -= 1
        slot, gain[node] = find_split(histogram, sample, rules, goes_right[node])
        if slot < 0:
            continue
        left, right = nodes, nodes + 1
        feature[node], child[node] = slot, left
        child[left], child[right] = left, right
        depth[left] = depth[right] = depth[node] + 1
        nodes, deepest = nodes + 2, max(deepest, depth[left])
        if depth[left] == rules.depth:
            continue

        own = rows[begin[node] : end[node]]
        column = sample.bins[:, sample.features[slot]]
        middle = begin[node] + partition(column, goes_right[node], own, spare)
        begin[left], end[left], begin[right], end[right] = begin[node], middle, middle, end[node]
        small, large = (left, right) if 2 * (middle - begin[node]) < len(own) else (right, left)
        # Only the smaller child is counted; the larger inherits what remains of its parent.
        top += 2
        waiting[top - 1], waiting[top] = large, small
        counted = histograms[top]
        build_histogram(sample, rows[begin[small] : end[small]], counted)
        for cell in range(len(histogram)):
            histogram[cell] -= counted[cell]
    return Grown(feature[:nodes], goes_right[:nodes], child[:nodes], gain[:nodes], deepest)
