"""The best way to split a node, read off its histogram.

With G and H a node's summed slopes and curvatures, its best value is -G / (H + l2), and that
lowers the loss by half its worth, G^2 / (H + l2). A split gains its children's worth less its own.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import unpack
from foldwise.models.trees.kernel import inlined, kernel, signed, unsigned


class Rules(NamedTuple):
    """The floats are in the histogram's units. `level_cost` is the gain that each level would
    fake by chance. About `cuts` evenly spaced cuts of a number are tried, starting from `offset`.
    """

    l2: float
    min_curvature: float
    level_cost: float
    level_smoothing: float
    cuts: int
    offset: int


@kernel
def find_split(
    histogram: np.ndarray,
    starts: np.ndarray,
    categorical: np.ndarray,
    total: np.ndarray,
    rules: Rules,
    width: int | None,
    goes_right: np.ndarray,
    left: np.ndarray,
) -> tuple[int, float]:
    """Return the best feature's slot, or -1, and its gain; fill `goes_right` by bin and `left`.

    Bins are put in an order and cut in two. A number's order is its own, with missing values last
    and then first. A category's levels are ordered by their mean slope.
    """
    outputs = unsigned(1 if width is None else width)
    order, best_order = np.empty(MAX_BINS, np.uintp), np.empty(MAX_BINS, np.uintp)
    keys = np.empty(MAX_BINS)
    own_worth = total_curvature = 0.0
    for output in range(outputs):
        slope, curvature = unpack(total[output])
        own_worth += slope * slope / (curvature + rules.l2)
        total_curvature += curvature
    if total_curvature < 2 * rules.min_curvature:
        return -1, 0.0
    best_gain, best_slot, best_count, best_cut, best_curvature = 0.0, -1, 0, 0, 0.0

    for slot in range(len(categorical)):
        first, last = starts[slot], starts[slot + 1]
        count = _filled_bins(histogram, first, last, categorical[slot], outputs, order)
        if count < 2:
            continue
        by_level = categorical[slot] and count > 2
        stride = 1 if by_level else max(count // rules.cuts, 1)
        if by_level:
            _order_levels(histogram, total, rules, outputs, order, count, keys)
        cost = own_worth + (rules.level_cost * (count - 2) if by_level else 0.0)
        for attempt in range(2 if order[count - 1] == first and not by_level else 1):
            if attempt:
                for place in range(count - 1, 0, -1):
                    order[place] = order[place - 1]
                order[0] = first
            worth, cut, curvature = _best_cut(
                histogram, total, total_curvature, rules, outputs, order, count, stride, left
            )
            if worth - cost > best_gain:
                best_gain, best_slot, best_count = worth - cost, slot, count
                best_cut, best_curvature = cut, curvature
                for place in range(count):
                    best_order[place] = order[place]
    if best_slot < 0:
        return -1, 0.0

    first = starts[best_slot]
    goes_right[:] = 2 * best_curvature < total_curvature  # bins not seen here join the majority
    if not categorical[best_slot]:
        below, above = best_order[best_cut - 1] - first, best_order[best_cut] - first
        last_left = below if above else unsigned(MAX_BINS)
        for place in range(1, MAX_BINS):
            goes_right[place] = place > last_left
    left[:] = 0
    for place in range(best_count):
        goes_right[best_order[place] - first] = place >= best_cut
        if place < best_cut:
            for output in range(outputs):
                left[output] += histogram[best_order[place] * outputs + output]
    return best_slot, best_gain


@inlined
def _filled_bins(
    histogram: np.ndarray, first: int, last: int, is_category: bool, outputs: int, order: np.ndarray
) -> int:
    """List and count a category's bins that hold rows, or a number's from the lowest such to the
    highest. The bin of missing values comes last.
    """
    low, high, one = first + unsigned(1), last, unsigned(1)
    while low < high and _is_empty(histogram, low, outputs):
        low += one
    while low < high and _is_empty(histogram, high - one, outputs):
        high -= one
    count = unsigned(0)
    for cell in range(low, high):
        order[count] = cell
        count += unsigned(not (is_category and _is_empty(histogram, cell, outputs)))
    order[count] = first
    return signed(count) + (not _is_empty(histogram, first, outputs))


@inlined
def _is_empty(histogram: np.ndarray, cell: int, outputs: int) -> bool:
    bits = 0
    for output in range(outputs):
        bits |= histogram[cell * outputs + output]
    return bits == 0


@inlined
def _best_cut(
    histogram: np.ndarray,
    total: np.ndarray,
    total_curvature: float,
    rules: Rules,
    outputs: int,
    order: np.ndarray,
    count: int,
    stride: int,
    left: np.ndarray,
) -> tuple[float, int, float]:
    """The children's greatest worth, how many bins then go left, and their curvature."""
    best, best_cut, best_curvature = 0.0, 0, 0.0
    for output in range(outputs):
        left[output] = 0
    next_cut, moved = unsigned(rules.offset % stride), 0
    for place in range(unsigned(count - 1)):
        for output in range(outputs):
            sums = histogram[order[place] * outputs + output]
            left[output] += sums
            moved |= sums
        # The ends are always tried: missing values and amounts of 0 lie there.
        if place == next_cut:
            next_cut += unsigned(stride)
        elif 0 < place < count - 2:
            continue
        if outputs > 1 and not moved:  # only empty bins since the last cut, so the same worth
            continue
        worth, curvature, moved = 0.0, 0.0, 0
        for output in range(outputs):
            g_left, h_left = unpack(left[output])
            g_right, h_right = unpack(total[output] - left[output])
            curvature += h_left
            h_left, h_right = h_left + rules.l2, h_right + rules.l2
            worth += (g_left**2 * h_right + g_right**2 * h_left) / (h_left * h_right)
        if worth > best and min(curvature, total_curvature - curvature) >= rules.min_curvature:
            best, best_cut, best_curvature = worth, signed(place) + 1, curvature
    return best, best_cut, best_curvature


@inlined
def _order_levels(
    histogram: np.ndarray,
    total: np.ndarray,
    rules: Rules,
    outputs: int,
    order: np.ndarray,
    count: int,
    keys: np.ndarray,
) -> None:
    """Sort by smoothed mean slope, in the output where the levels differ most."""
    chosen, widest = unsigned(0), -1.0
    for output in range(outputs if outputs > 1 else unsigned(0)):
        spread = 0.0
        for place in range(count):
            slope, curvature = unpack(histogram[order[place] * outputs + output])
            spread += slope * slope / (curvature + rules.level_smoothing)
        if spread > widest:
            chosen, widest = output, spread
    slope, curvature = unpack(total[chosen])
    prior = rules.level_smoothing * slope / (curvature + rules.l2)
    for place in range(unsigned(count)):
        cell = order[place]
        slope, curvature = unpack(histogram[cell * outputs + chosen])
        key = (slope + prior) / (curvature + rules.level_smoothing)
        while place > 0 and keys[place - unsigned(1)] > key:  # an insertion sort
            keys[place], order[place] = keys[place - unsigned(1)], order[place - unsigned(1)]
            place -= unsigned(1)
        keys[place], order[place] = key, cell
