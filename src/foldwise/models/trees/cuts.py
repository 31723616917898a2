"""Where a forest's node might cut one feature, and what that would gain.

A cut gains the fall in the targets' sum of squared errors. For classes, whose targets are 0s and
1s, that is the Gini criterion. With W a weight, and S a weighted sum of targets,

    gain = |S_right - W_right S / W|^2 * W / (W_left W_right)
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.kernel import part, summing, unsigned

_TINY = 1e-30  # keeps a division finite


class Node(NamedTuple):
    """The node in hand, copied side by side into the first `size` places of these arrays.

    Its rows come in `runs` of one class each, and a row adds only to its own class's output. So a
    thousand classes cost no more than two. Targets of other kinds make one run, with several
    amounts to a row.
    """

    size: int
    runs: int
    total_weight: float
    weight: np.ndarray  # (places,)
    amounts: np.ndarray  # (amounts, places) the weighted targets
    bounds: np.ndarray  # (runs + 1,) the place where each run starts
    means: np.ndarray  # (runs, amounts) each output's mean over the whole node


class Choice(NamedTuple):
    """Ranks above `cut` go right."""

    cut: int
    gain: float


@summing
def measure_cut(node: Node, ranks: np.ndarray, cut: int) -> Choice:
    """`ranks` are the feature's, by place."""
    weight, amounts, bounds, means = node.weight, node.amounts, node.bounds, node.means
    last_left, zero = np.uint8(cut), np.float32(0)
    right_weight, excess = zero, 0.0
    for place in range(unsigned(node.size)):
        right_weight += weight[place] * np.float32(ranks[place] > last_left)
    for run in range(unsigned(node.runs)):
        for amount in range(unsigned(len(amounts))):
            right = zero
            for place in range(bounds[run], bounds[run + unsigned(1)]):
                right += amounts[amount, place] * np.float32(ranks[place] > last_left)
            excess += (right - right_weight * means[run, amount]) ** 2
    return Choice(cut, _gain(excess, float(right_weight), node.total_weight))


@part
def best_cut(node: Node, ranks: np.ndarray, low: int, high: int, histogram: np.ndarray) -> Choice:
    """Try every cut from `low` to `high`. `histogram` is (MAX_BINS, 1 + outputs): a rank's weight
    and then its sums. It is all 0, before and after.
    """
    weight, amounts, bounds = node.weight, node.amounts, node.bounds
    width, one = unsigned(len(amounts)), unsigned(1)
    for run in range(unsigned(node.runs)):
        for place in range(bounds[run], bounds[run + one]):
            histogram[ranks[place], 0] += weight[place]
            for amount in range(width):
                histogram[ranks[place], one + run * width + amount] += amounts[amount, place]

    # From the top down, each rank's sums join those of the highest, which so hold the right side.
    means, outputs, right = node.means.ravel(), unsigned(node.runs) * width, unsigned(high)
    best, above = Choice(low, -1.0), high
    for rank in range(high - 1, low - 1, -1):
        own = unsigned(rank)
        if histogram[own, 0] == 0:
            continue
        right_weight, excess = histogram[right, 0], 0.0
        for output in range(outputs):
            excess += (histogram[right, one + output] - right_weight * means[output]) ** 2
        gain = _gain(excess, right_weight, node.total_weight)
        if gain > best.gain:
            best = Choice((rank + above - 1) // 2, gain)
        for cell in range(one + outputs):
            histogram[right, cell] += histogram[own, cell]
            histogram[own, cell] = 0
        above = rank
    for cell in range(one + outputs):
        histogram[right, cell] = 0
    return best


@part
def _gain(excess: float, right_weight: float, total_weight: float) -> float:
    both = right_weight * (total_weight - right_weight)
    return excess * total_weight / both if both > _TINY else 0.0
