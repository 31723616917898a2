"""Growing one of a forest's trees, breadth first, until its leaves are pure or small.

Most of its nodes hold a few rows, far fewer than the histograms of boosting have bins, so these
loops read the rows themselves.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.cuts import Choice, Node, best_cut, measure_cut
from foldwise.models.trees.kernel import kernel, part, signed, unsigned
from foldwise.models.trees.tree import Branches, Leaves, Tree, partition


class Examples(NamedTuple):
    """Amount a of a row is its target for output `label + a`; its other targets are 0.

    One class of many is a label with the single amount 1. Other targets have the label 0.
    """

    ranks: np.ndarray  # (features, rows) uint8: the bins, with levels put in an order
    weight: np.ndarray  # (rows,) float32, above 0
    label: np.ndarray  # (rows,) uint32
    amounts: np.ndarray  # (rows, amounts) float32
    outputs: int


class Limits(NamedTuple):
    depth: int
    min_split: int  # a node with fewer rows is a leaf
    features: int  # a node tries this many, and more while none of them varies


class Luck(NamedTuple):
    """Uniform draws, of which node n reads those from n on: far cheaper than drawing anew."""

    features: np.ndarray
    cuts: np.ndarray


@kernel
def grow_deep_tree(
    examples: Examples,
    rows: np.ndarray,
    limits: Limits,
    luck: Luck,
    histogram: np.ndarray | None,
    gains: np.ndarray,
) -> Tree:
    """`rows` must be sorted by label. Cuts are random, or the best if there is a `histogram` to
    find them in. Each split's gain is added to `gains`.

    A node that sends ranks above a cut right asks question `1 + feature * MAX_BINS + cut`, and a
    leaf question 0. A leaf holds its rows' mean.
    """
    capacity, width = 2 * len(rows), examples.amounts.shape[1]
    question, child = np.zeros(capacity, np.uint32), np.zeros(capacity, np.uint32)
    begin, end = np.zeros(capacity, np.intp), np.zeros(capacity, np.intp)
    depth, starts = np.zeros(capacity, np.intp), np.zeros(capacity + 1, np.uint32)
    outputs, values = (
        np.empty(len(rows) * width, np.uint32),
        np.empty(len(rows) * width, np.float32),
    )

    # Room to work in, which every node uses again.
    weight, amounts = np.empty(len(rows), np.float32), np.empty((width, len(rows)), np.float32)
    bounds, means = np.empty(len(rows) + 1, np.uintp), np.empty((len(rows), width))
    ranks, spare = np.empty(len(rows), np.uint8), np.empty(len(rows), np.uint32)
    features, step = np.empty(len(gains), np.uint32), np.zeros(2 * MAX_BINS, np.bool_)
    for feature in range(len(features)):
        features[feature] = feature
    step[MAX_BINS:] = True

    end[0], nodes, index, entries = len(rows), 1, 0, 0
    while index < nodes:
        own = rows[begin[index] : end[index]]
        runs, total_weight, is_pure = _gather(examples, own, weight, amounts, bounds, means)
        node = Node(len(own), runs, total_weight, weight, amounts, bounds, means)
        best_feature, best = -1, Choice(0, -1.0)
        may_split = not is_pure and len(own) >= limits.min_split and depth[index] < limits.depth
        for turn in range(len(features) if may_split else 0):
            if turn >= limits.features and best_feature >= 0:
                break
            # One step of a Fisher-Yates shuffle.
            drawn = turn + int(luck.features[index + turn] * (len(features) - turn))
            features[turn], features[drawn] = features[drawn], features[turn]
            low, high = _gather_ranks(examples.ranks[features[turn]], own, ranks)
            if low == high:
                continue
            if histogram is None:
                choice = measure_cut(node, ranks, low + int(luck.cuts[index + turn] * (high - low)))
            else:
                choice = best_cut(node, ranks, low, high, histogram)
            if choice.gain > best.gain:
                best_feature, best = signed(features[turn]), choice

        if best_feature < 0:
            child[index] = index
            for run in range(runs):
                for amount in range(width):
                    outputs[entries] = examples.label[own[bounds[run]]] + amount
                    values[entries] = means[run, amount]
                    entries += means[run, amount] != 0
        else:
            question[index], child[index] = 1 + best_feature * MAX_BINS + best.cut, nodes
            gains[best_feature] += best.gain
            goes_right = step[MAX_BINS - 1 - best.cut :]
            middle = begin[index] + partition(examples.ranks[best_feature], goes_right, own, spare)
            begin[nodes], end[nodes] = begin[index], middle
            begin[nodes + 1], end[nodes + 1] = middle, end[index]
            depth[nodes] = depth[nodes + 1] = depth[index] + 1
            nodes += 2
        index += 1
        starts[index] = entries
    return Tree(
        Branches(question[:nodes], child[:nodes], depth[nodes - 1]),
        Leaves(starts[: nodes + 1], outputs[:entries], values[:entries]),
    )


@part
def _gather(
    examples: Examples,
    rows: np.ndarray,
    weight: np.ndarray,
    amounts: np.ndarray,
    bounds: np.ndarray,
    means: np.ndarray,
) -> tuple[int, float, bool]:
    """Fill a Node's arrays. Return its runs, its weight, and whether all its targets are equal."""
    _, weights, label, targets, _ = examples
    runs, total_weight, previous = 0, 0.0, -1
    for place in range(unsigned(len(rows))):
        row = rows[place]
        weight[place] = weights[row]
        total_weight += weights[row]
        if label[row] != previous:
            bounds[runs], runs, previous = place, runs + 1, signed(label[row])
    bounds[runs], is_pure = len(rows), runs == 1
    for amount in range(unsigned(len(amounts))):
        first = targets[rows[0], amount]
        for run in range(unsigned(runs)):
            total = 0.0
            for place in range(bounds[run], bounds[run + unsigned(1)]):
                target = targets[rows[place], amount]
                amounts[amount, place] = weight[place] * target
                total += weight[place] * target
                is_pure &= target == first
            means[run, amount] = total / total_weight
    return runs, total_weight, is_pure


@part
def _gather_ranks(column: np.ndarray, rows: np.ndarray, ranks: np.ndarray) -> tuple[int, int]:
    """Copy the rows' ranks of one feature into `ranks`, and return the lowest and the highest."""
    low, high = np.uint8(MAX_BINS - 1), np.uint8(0)
    for place in range(unsigned(len(rows))):
        ranks[place] = rank = column[rows[place]]
        low, high = min(low, rank), max(high, rank)
    return signed(low), signed(high)
