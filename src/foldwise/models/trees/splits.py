"""The best way to split a node, read off its histogram.

With G and H a node's summed gradients and Hessians, its best value is -G / (H + l2), and that
lowers the loss by half its worth, G^2 / (H + l2). A split gains its children's worth less its own.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import Sample, unpack
from foldwise.models.trees.kernel import kernel, part, signed, unsigned


class Rules(NamedTuple):
    """The floats are in the histogram's units."""

    depth: int
    l2: float
    min_hessian: float  # of each child
    level_cost: float  # the gain that each level of a category would fake by chance
    level_smoothing: float  # pulls a rare level's mean gradient towards the node's
    cuts: int  # about this many evenly spaced cuts of a number are tried,
    offset: int  # starting from this one


class Totals(NamedTuple):
    """A node's sums."""

    packed: np.ndarray  # (outputs,)
    hessian: float  # over all outputs
    worth: float


class Cut(NamedTuple):
    """The first `bins_left` of some bins in order go left."""

    worth: float
    bins_left: int
    hessian_left: float


@kernel
def find_split(
    histogram: np.ndarray, sample: Sample, rules: Rules, width: int | None, goes_right: np.ndarray
) -> tuple[int, float]:
    """Return the best feature's slot, or -1, and its gain. Fill `goes_right` by bin.

    Bins are put in an order and cut in two. A number's order is its own, with missing values last
    and then first. A category's levels are ordered by their mean gradient (Fisher 1958).
    """
    starts, is_category = sample.starts, sample.is_category
    outputs = unsigned(1 if width is None else width)
    totals = _totals(histogram, starts[1], rules, outputs)
    if totals.hessian < 2 * rules.min_hessian:
        return -1, 0.0
    order, best_order = np.empty(MAX_BINS, np.uintp), np.empty(MAX_BINS, np.uintp)
    keys, left = np.empty(MAX_BINS), np.empty(signed(outputs), np.int64)
    best, best_gain, best_slot, best_count = Cut(0.0, 0, 0.0), 0.0, -1, 0

    for slot in range(len(is_category)):
        missing = starts[slot]
        count = _filled_bins(histogram, missing, starts[slot + 1], is_category[slot], width, order)
        if count < 2:
            continue
        by_level = is_category[slot] and count > 2
        stride, cost = max(count // rules.cuts, 1), totals.worth
        if by_level:
            _order_levels(histogram, totals, rules, outputs, order[:count], keys)
            stride, cost = 1, cost + rules.level_cost * (count - 2)
        for missing_first in range(2 if order[count - 1] == missing and not by_level else 1):
            if missing_first:
                for place in range(count - 1, 0, -1):
                    order[place] = order[place - 1]
                order[0] = missing
            cut = _best_cut(histogram, totals, rules, width, order[:count], stride, left)
            if cut.worth - cost > best_gain:
                best, best_gain, best_slot, best_count = cut, cut.worth - cost, slot, count
                for place in range(count):
                    best_order[place] = order[place] - missing
    if best_slot < 0:
        return -1, 0.0

    goes_right[:] = 2 * best.hessian_left < totals.hessian  # bins not seen here join the majority
    if not is_category[best_slot]:
        only_missing_right = best_order[best.bins_left] == 0
        last_left = MAX_BINS if only_missing_right else signed(best_order[best.bins_left - 1])
        for place in range(1, MAX_BINS):
            goes_right[place] = place > last_left
    for place in range(best_count):
        goes_right[best_order[place]] = place >= best.bins_left
    return best_slot, best_gain


@part
def _totals(histogram: np.ndarray, first_bins: int, rules: Rules, outputs: int) -> Totals:
    """Every row is in one of the first feature's bins."""
    packed = np.empty(signed(outputs), np.int64)
    worth = sum_hessians = 0.0
    for output in range(outputs):
        total = 0
        for cell in range(first_bins):
            total += histogram[cell * outputs + output]
        gradient, hessian = unpack(total)
        packed[output] = total
        worth += gradient**2 / (hessian + rules.l2)
        sum_hessians += hessian
    return Totals(packed, sum_hessians, worth)


@part
def _filled_bins(
    histogram: np.ndarray,
    missing: int,
    end: int,
    is_category: bool,
    width: int | None,
    order: np.ndarray,
) -> int:
    """List in `order`, and count, a category's bins that hold rows, or a number's from the lowest
    such to the highest. The bin of missing values comes last.
    """
    outputs = unsigned(1 if width is None else width)
    low, high, one = missing + unsigned(1), end, unsigned(1)
    while low < high and _is_empty(histogram, low, outputs):
        low += one
    while low < high and _is_empty(histogram, high - one, outputs):
        high -= one
    count = unsigned(0)
    for cell in range(low, high):
        order[count] = cell
        count += unsigned(not (is_category and _is_empty(histogram, cell, outputs)))
    order[count] = missing
    return signed(count) + (not _is_empty(histogram, missing, outputs))


@part
def _is_empty(histogram: np.ndarray, cell: int, outputs: int) -> bool:
    bits = 0
    for output in range(outputs):
        bits |= histogram[cell * outputs + output]
    return bits == 0


@part
def _best_cut(
    histogram: np.ndarray,
    totals: Totals,
    rules: Rules,
    width: int | None,
    order: np.ndarray,
    stride: int,
    left: np.ndarray,
) -> Cut:
    """Move the bins to the left one at a time, summing them in `left`, and try every stride-th."""
    outputs, total = unsigned(1 if width is None else width), totals.packed
    best = Cut(0.0, 0, 0.0)
    for output in range(outputs):
        left[output] = 0
    next_cut, moved = unsigned(rules.offset % stride), 0
    for place in range(unsigned(len(order) - 1)):
        for output in range(outputs):
            sums = histogram[order[place] * outputs + output]
            left[output] += sums
            moved |= sums
        # The ends are always tried: missing values and amounts of 0 lie there.
        if place == next_cut:
            next_cut += unsigned(stride)
        elif 0 < place < len(order) - 2:
            continue
        if outputs > 1 and not moved:  # only empty bins since the last cut, so the same worth
            continue
        worth, hessian, moved = 0.0, 0.0, 0
        for output in range(outputs):
            g_left, h_left = unpack(left[output])
            g_right, h_right = unpack(total[output] - left[output])
            hessian += h_left
            h_left, h_right = h_left + rules.l2, h_right + rules.l2
            worth += (g_left**2 * h_right + g_right**2 * h_left) / (h_left * h_right)
        if worth > best.worth and min(hessian, totals.hessian - hessian) >= rules.min_hessian:
            best = Cut(worth, signed(place) + 1, hessian)
    return best


@part
def _order_levels(
    histogram: np.ndarray,
    totals: Totals,
    rules: Rules,
    outputs: int,
    order: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Sort `order` by smoothed mean gradient, in the output where the levels differ most."""
    chosen, widest = unsigned(0), -1.0
    for output in range(outputs if outputs > 1 else unsigned(0)):
        spread = 0.0
        for cell in order:
            gradient, hessian = unpack(histogram[cell * outputs + output])
            spread += gradient**2 / (hessian + rules.level_smoothing)
        if spread > widest:
            chosen, widest = output, spread
    gradient, hessian = unpack(totals.packed[chosen])
    prior = rules.level_smoothing * gradient / (hessian + rules.l2)
    for place in range(unsigned(len(order))):
        cell = order[place]
        gradient, hessian = unpack(histogram[cell * outputs + chosen])
        key = (gradient + prior) / (hessian + rules.level_smoothing)
        while place > 0 and keys[place - unsigned(1)] > key:  # an insertion sort
            keys[place], order[place] = keys[place - unsigned(1)], order[place - unsigned(1)]
            place -= unsigned(1)
        keys[place], order[place] = key, cell
