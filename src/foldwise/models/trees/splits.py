"""The best way to split a node, read off its histogram.

With G and H a node's summed gradients and Hessians, its best value is -G / (H + l2), and that
lowers the loss by half its worth, G^2 / (H + l2). A split gains its children's worth less its own.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import DrawnRows, unpack
from foldwise.models.trees.kernel import kernel, part, signed, unsigned


class SplitRules(NamedTuple):
    """The floats are in the histogram's units."""

    depth: int
    l2: float
    min_hessian: float  # of each child
    level_cost: float  # the gain that each level of a category would fake by chance
    level_smoothing: float  # pulls a rare level's mean gradient towards the node's
    cuts: int  # about this many evenly spaced cuts of a number are tried,
    offset: int  # starting from this one


class Cut(NamedTuple):
    """Of some bins in order, the first `bins_left` go left."""

    worth: float
    bins_left: int
    hessian_left: float


@kernel
def find_split(
    histogram: np.ndarray, sample: DrawnRows, rules: SplitRules, goes_right: np.ndarray
) -> tuple[int, float]:
    """Return the best feature's slot, or -1, and its gain. Fill `goes_right` by bin.

    Bins are put in an order and cut in two. A number's order is its own, with missing values last
    and then first. A category's levels are ordered by their mean gradient (Fisher 1958).
    """
    starts, is_category = sample.starts, sample.is_category
    total = 0
    for cell in range(starts[1]):  # every row is in one of the first feature's bins
        total += histogram[cell]
    gradient, hessian = unpack(total)
    if hessian < 2 * rules.min_hessian:
        return -1, 0.0
    own_mean = gradient / (hessian + rules.l2)
    own_worth = gradient * own_mean
    order, best_order = np.empty(MAX_BINS, np.uintp), np.empty(MAX_BINS, np.uintp)
    keys = np.empty(MAX_BINS, np.float64)
    best, best_gain, best_slot, best_count = Cut(0.0, 0, 0.0), 0.0, -1, 0

    for slot in range(len(is_category)):
        missing = starts[slot]
        count = _filled_bins(histogram, missing, starts[slot + 1], is_category[slot], order)
        if count < 2:
            continue
        by_level = is_category[slot] and count > 2
        stride, cost = max(count // rules.cuts, 1), own_worth
        if by_level:
            _order_levels(histogram, own_mean, rules.level_smoothing, order[:count], keys)
            stride, cost = 1, cost + rules.level_cost * (count - 2)
        for missing_first in range(2 if order[count - 1] == missing and not by_level else 1):
            if missing_first:
                for place in range(count - 1, 0, -1):
                    order[place] = order[place - 1]
                order[0] = missing
            cut = _best_cut(histogram, total, rules, order[:count], stride)
            if cut.worth - cost > best_gain:
                best, best_gain, best_slot, best_count = cut, cut.worth - cost, slot, count
                for place in range(count):
                    best_order[place] = order[place] - missing
    if best_slot < 0:
        return -1, 0.0

    goes_right[:] = 2 * best.hessian_left < hessian  # bins not seen here join the majority
    if not is_category[best_slot]:
        only_missing_right = best_order[best.bins_left] == 0
        last_left = MAX_BINS if only_missing_right else signed(best_order[best.bins_left - 1])
        for place in range(1, MAX_BINS):
            goes_right[place] = place > last_left
    for place in range(best_count):
        goes_right[best_order[place]] = place >= best.bins_left
    return best_slot, best_gain


@part
def _filled_bins(
    histogram: np.ndarray, missing: int, end: int, is_category: bool, order: np.ndarray
) -> int:
    """List in `order`, and count, a category's bins that hold rows, or a number's from the lowest
    such to the highest. The bin of missing values comes last.
    """
    low, high, one = missing + unsigned(1), end, unsigned(1)
    while low < high and histogram[low] == 0:
        low += one
    while low < high and histogram[high - one] == 0:
        high -= one
    count = unsigned(0)
    for cell in range(low, high):
        order[count] = cell
        count += unsigned(not is_category or histogram[cell] != 0)
    order[count] = missing
    return signed(count) + (histogram[missing] != 0)


@part
def _best_cut(
    histogram: np.ndarray, total: int, rules: SplitRules, order: np.ndarray, stride: int
) -> Cut:
    """Move the bins to the left one at a time, and try a cut after every stride-th."""
    best, left, next_cut = Cut(0.0, 0, 0.0), 0, unsigned(rules.offset % stride)
    for place in range(unsigned(len(order) - 1)):
        left += histogram[order[place]]
        if place == next_cut:
            next_cut += unsigned(stride)
        elif 0 < place < len(order) - 2:  # missing values and amounts of 0 lie at the ends
            continue
        (g_left, h_left), (g_right, h_right) = unpack(left), unpack(total - left)
        worth = g_left**2 / (h_left + rules.l2) + g_right**2 / (h_right + rules.l2)
        if worth > best.worth and min(h_left, h_right) >= rules.min_hessian:
            best = Cut(worth, signed(place) + 1, h_left)
    return best


@part
def _order_levels(
    histogram: np.ndarray, own_mean: float, smoothing: float, order: np.ndarray, keys: np.ndarray
) -> None:
    """Sort `order` by smoothed mean gradient. An insertion sort is quickest for so few."""
    for place in range(unsigned(len(order))):
        cell = order[place]
        gradient, hessian = unpack(histogram[cell])
        key = (gradient + smoothing * own_mean) / (hessian + smoothing)
        while place > 0 and keys[place - unsigned(1)] > key:
            keys[place], order[place] = keys[place - unsigned(1)], order[place - unsigned(1)]
            place -= unsigned(1)
        keys[place], order[place] = key, cell
