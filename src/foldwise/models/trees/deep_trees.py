"""Growing one of a forest's trees, until its leaves are pure or small.

A split gains the fall in the targets' sum of squared errors. For classes, whose targets are 0s and
1s, that is the Gini criterion. With W the weight of a node, and S its weighted sum of targets,

    gain = |S_right - W_right S / W|^2 * W / (W_left W_right)

Most nodes hold a few rows, far fewer than a histogram has bins, so these loops read the rows.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.kernel import kernel, part, signed, unsigned
from foldwise.models.trees.tree import Branches, Leaves, Tree, partition

_TINY = 1e-20  # keeps a division finite in single precision
_PURE = 1e-12  # of the targets' sum of squares: less is rounding error


class Examples(NamedTuple):
    """Row r's targets are the entries from `starts[r]` to `starts[r + 1]`; the others are 0.

    A row so costs the same among a thousand classes as among two.
    """

    ranks: np.ndarray  # (rows, features) uint8: the bins, with levels put in an order
    weight: np.ndarray  # (rows,) float32
    starts: np.ndarray  # (rows + 1,) uint32
    outputs: np.ndarray  # (entries,) uint32
    targets: np.ndarray  # (entries,) float32
    output_count: int


class Limits(NamedTuple):
    depth: int
    min_split: int  # a node with fewer rows is a leaf
    column_share: float  # a feature's chance to be tried at a node


class Sums(NamedTuple):
    """Of the node in hand."""

    weight: float
    targets: np.ndarray  # (outputs,) weighted
    present: np.ndarray  # the outputs that any of its rows has an entry for
    is_pure: bool


@kernel
def grow_deep_tree(
    examples: Examples,
    rows: np.ndarray,
    limits: Limits,
    chances: np.ndarray,
    fractions: np.ndarray | None,
    gains: np.ndarray,
) -> Tree:
    """A node that sends ranks above a cut right asks question `1 + feature * MAX_BINS + cut`, and
    a leaf question 0. A leaf holds its rows' mean. Each split's gain is added to `gains`.

    Node n reads uniform draws, one a feature, from `chances[n:]` to pick the features and from
    `fractions[n:]` to place their cuts. Without `fractions` each feature gets its best cut.
    """
    features, capacity = examples.ranks.shape[1], 2 * len(rows)
    question, child = np.zeros(capacity, np.uint32), np.zeros(capacity, np.uint32)
    begin, end = np.zeros(capacity, np.intp), np.zeros(capacity, np.intp)
    depth = np.zeros(capacity, np.intp)
    starts, entries = np.zeros(capacity + 1, np.uint32), 0
    leaf_outputs = np.empty(len(examples.targets), np.uint32)
    leaf_values = np.empty(len(examples.targets), np.float32)

    # Room to work in, which every node uses again.
    totals, present = np.zeros(examples.output_count), np.empty(examples.output_count, np.uint32)
    seen = np.zeros(examples.output_count, np.bool_)
    low, high = np.empty(features, np.uint8), np.empty(features, np.uint8)
    cuts, gain = np.zeros(features, np.uint8), np.empty(features, np.float32)
    right = np.empty((examples.output_count + 1, features), np.float32)
    spare, moved = np.empty(len(rows), np.uint32), np.empty(examples.output_count)
    goes_right, first_in_bin = np.arange(2 * MAX_BINS) >= MAX_BINS, np.empty(MAX_BINS, np.int32)

    end[0], nodes, node = len(rows), 1, 0
    while node < nodes:
        own = rows[begin[node] : end[node]]
        sums = _sum_targets(examples, own, totals, present, seen)
        best = -1
        if not sums.is_pure and len(own) >= limits.min_split and depth[node] < limits.depth:
            _find_ranges(examples.ranks, own, low, high)
            chance = chances[node:]
            bar = _bar(chance, low, high, limits.column_share)
            if fractions is None:
                for feature in range(features):
                    if chance[feature] <= bar and low[feature] < high[feature]:
                        cuts[feature], gain[feature] = _best_cut(
                            examples,
                            own,
                            sums,
                            feature,
                            low[feature],
                            high[feature],
                            first_in_bin,
                            spare,
                            moved,
                        )
            else:
                _draw_cuts(fractions[node:], low, high, cuts)
                _measure_cuts(examples, own, sums, cuts, right, gain)
            best = _best_feature(gain, chance, bar, low, high)

        if best < 0:
            child[node] = node
            for output in sums.present:
                leaf_outputs[entries], leaf_values[entries] = output, totals[output] / sums.weight
                entries += 1
        else:
            question[node], child[node] = 1 + best * MAX_BINS + cuts[best], nodes
            gains[best] += gain[best]
            sides = goes_right[MAX_BINS - 1 - cuts[best] :]
            middle = begin[node] + partition(examples.ranks, best, sides, own, spare)
            begin[nodes], end[nodes] = begin[node], middle
            begin[nodes + 1], end[nodes + 1] = middle, end[node]
            depth[nodes] = depth[nodes + 1] = depth[node] + 1
            nodes += 2
        node += 1
        starts[node] = entries
    return Tree(
        Branches(question[:nodes], child[:nodes], depth[nodes - 1]),
        Leaves(starts[: nodes + 1], leaf_outputs[:entries], leaf_values[:entries]),
    )


@part
def _sum_targets(
    examples: Examples, rows: np.ndarray, totals: np.ndarray, present: np.ndarray, seen: np.ndarray
) -> Sums:
    _, weights, starts, outputs, targets, _ = examples
    count, weight, squares = 0, 0.0, 0.0
    for row in rows:
        weight += weights[row]
        for entry in range(starts[row], starts[row + unsigned(1)]):
            output, target = outputs[entry], np.float64(targets[entry])
            if not seen[output]:
                seen[output], present[count], totals[output] = True, output, 0
                count += 1
            totals[output] += weights[row] * target
            squares += weights[row] * target**2
    error = squares
    for place in range(count):
        seen[present[place]] = False
        error -= totals[present[place]] ** 2 / weight
    return Sums(weight, totals, present[:count], error <= _PURE * squares)


@part
def _find_ranges(ranks: np.ndarray, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    low[:], high[:] = MAX_BINS - 1, 0
    for row in rows:
        for feature in range(unsigned(len(low))):
            low[feature] = min(low[feature], ranks[row, feature])
            high[feature] = max(high[feature], ranks[row, feature])


@part
def _bar(chance: np.ndarray, low: np.ndarray, high: np.ndarray, share: float) -> float:
    """A feature is tried if its draw is within this. At least one that varies always is."""
    least = np.float32(1)
    for feature in range(unsigned(len(low))):
        least = min(least, chance[feature] + np.float32(low[feature] == high[feature]))
    return max(float(least), share)


@part
def _best_feature(
    gain: np.ndarray, chance: np.ndarray, bar: float, low: np.ndarray, high: np.ndarray
) -> int:
    """Of those tried, or -1 if none varies. Ties are common, and go to the lowest draw."""
    best, most, lowest = -1, np.float32(-1), np.float32(1)
    for feature in range(unsigned(len(low))):
        tried = (chance[feature] <= bar) & (low[feature] < high[feature])
        own = gain[feature] if tried else np.float32(-2)
        if own >= most and (own > most or chance[feature] < lowest):
            best, most, lowest = signed(feature), own, chance[feature]
    return best


@part
def _draw_cuts(fractions: np.ndarray, low: np.ndarray, high: np.ndarray, cuts: np.ndarray) -> None:
    for feature in range(unsigned(len(low))):
        span = np.float32(np.int32(high[feature]) - np.int32(low[feature]))
        cuts[feature] = low[feature] + np.int32(fractions[feature] * span)


@part
def _measure_cuts(
    examples: Examples,
    rows: np.ndarray,
    sums: Sums,
    cuts: np.ndarray,
    right: np.ndarray,
    gain: np.ndarray,
) -> None:
    """Fill `gain` for every feature's cut: with SIMD, all of them cost less than picking some.

    `right` is (outputs + 1, features), for the sums right of each cut; the last is the weight.
    """
    ranks, weights, starts, outputs, targets, output_count = examples
    features, last, zero = range(unsigned(len(cuts))), unsigned(output_count), np.float32(0)
    for output in sums.present:
        for feature in features:
            right[output, feature] = 0
    for feature in features:
        right[last, feature] = gain[feature] = 0

    for row in rows:
        weight = weights[row]
        for feature in features:
            right[last, feature] += weight if ranks[row, feature] > cuts[feature] else zero
        for entry in range(starts[row], starts[row + unsigned(1)]):
            output, amount = outputs[entry], weight * targets[entry]
            for feature in features:
                right[output, feature] += amount if ranks[row, feature] > cuts[feature] else zero

    weight = np.float32(sums.weight)
    for output in sums.present:
        mean = np.float32(sums.targets[output] / sums.weight)
        for feature in features:
            gain[feature] += (right[output, feature] - right[last, feature] * mean) ** 2
    for feature in features:
        both = right[last, feature] * (weight - right[last, feature])
        gain[feature] *= weight / both if both > _TINY else zero


@part
def _best_cut(
    examples: Examples,
    rows: np.ndarray,
    sums: Sums,
    feature: int,
    low: int,
    high: int,
    first_in_bin: np.ndarray,
    next_in_bin: np.ndarray,
    moved: np.ndarray,
) -> tuple[int, float]:
    """Move the rows to the right from the highest rank down; return the best cut and its gain."""
    ranks, weights, starts, outputs, targets, _ = examples
    totals = sums.targets
    for rank in range(unsigned(low), unsigned(high) + unsigned(1)):
        first_in_bin[rank] = len(rows)
    for place in range(unsigned(len(rows))):  # a list of rows for each rank, linked by place
        rank = ranks[rows[place], feature]
        next_in_bin[place], first_in_bin[rank] = first_in_bin[rank], place
    total_total = 0.0
    for output in sums.present:
        moved[output] = 0
        total_total += totals[output] ** 2

    weight, moved_moved, moved_total = 0.0, 0.0, 0.0
    best, best_cut, above = -1.0, signed(low), signed(high)
    for rank in range(signed(high), signed(low) - 1, -1):
        place = unsigned(first_in_bin[unsigned(rank)])
        if place == len(rows):
            continue
        if weight:
            share = weight / sums.weight
            excess = moved_moved - 2 * share * moved_total + share**2 * total_total
            gain = excess / max(weight * (1 - share), _TINY)
            if gain > best:
                best, best_cut = gain, (rank + above - 1) // 2
        above = rank
        while place < len(rows):
            row = rows[place]
            weight += weights[row]
            for entry in range(starts[row], starts[row + unsigned(1)]):
                output, amount = outputs[entry], np.float64(weights[row]) * targets[entry]
                moved_moved += amount * (2 * moved[output] + amount)
                moved_total += amount * totals[output]
                moved[output] += amount
            place = unsigned(next_in_bin[place])
    return best_cut, max(best, 0.0)
