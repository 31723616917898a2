"""Growing one tree, depth first, so that only one histogram a level is alive."""

import numpy as np

from foldwise.models.trees.binning import MAX_BINS
from foldwise.models.trees.histograms import build_histogram, unpack
from foldwise.models.trees.kernel import inlined, kernel, signed, unsigned
from foldwise.models.trees.splits import Rules, find_split


@kernel
def grow_tree(
    bins: np.ndarray,
    rows: np.ndarray,
    packed: np.ndarray,
    features: np.ndarray,
    sizes: np.ndarray,
    categorical: np.ndarray,
    rules: Rules,
    max_depth: int,
    rate: float,
    width: int | None,
    gains: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """Return the fields of a Tree on `features`, and add each split's gain to `gains`."""
    outputs = 1 if width is None else width
    starts = np.zeros(len(features) + 1, np.uintp)
    is_category = np.empty(len(features), np.bool_)
    for slot in range(len(features)):
        starts[slot + 1] = starts[slot] + unsigned(sizes[features[slot]])
        is_category[slot] = categorical[features[slot]]
    cells = signed(starts[-1]) * outputs

    capacity = min(2 ** (max_depth + 1), 2 * len(rows) + 1)
    feature, child = np.zeros(capacity, np.uint32), np.zeros(capacity, np.uint32)
    masks = np.zeros((capacity, MAX_BINS // 64), np.uint64)
    totals = np.zeros((capacity, outputs), np.int64)
    goes_right, spare = np.empty(MAX_BINS, np.bool_), np.empty(len(rows), np.uint32)

    # Nodes waiting to be split, as (node, first row, end row, depth), with their histograms.
    waiting = np.zeros((max_depth + 1, 4), np.intp)
    histograms = np.empty((max_depth + 1, cells), np.int64)
    build_histogram(bins, rows, packed, features, starts, width, histograms[0])
    for cell in range(signed(starts[1]) * outputs):
        totals[0, cell % outputs] += histograms[0, cell]
    waiting[0, 2] = len(rows)
    top, nodes, reached = 0, 1, 0

    while top >= 0:
        node, begin, end, depth = waiting[top]
        child[node] = node
        slot, gain = find_split(
            histograms[top],
            starts,
            is_category,
            totals[node],
            rules,
            width,
            goes_right,
            totals[nodes],
        )
        if slot < 0:
            top -= 1
            continue
        left, right = nodes, nodes + 1
        nodes, reached = nodes + 2, max(reached, depth + 1)
        feature[node], child[node], child[left], child[right] = features[slot], left, left, right
        gains[features[slot]] += gain
        for place in range(MAX_BINS):
            masks[node, place >> 6] |= np.uint64(goes_right[place]) << np.uint64(place & 63)
        for output in range(outputs):
            totals[right, output] = totals[node, output] - totals[left, output]
        if depth + 1 == max_depth:
            top -= 1
            continue

        middle = begin + _partition(bins, features[slot], goes_right, rows[begin:end], spare)
        small, large = (left, begin, middle, depth + 1), (right, middle, end, depth + 1)
        if middle - begin > end - middle:
            small, large = large, small
        # Only the smaller child is counted; the larger inherits what remains of its parent.
        parent, counted = histograms[top], histograms[top + 1]
        build_histogram(bins, rows[small[1] : small[2]], packed, features, starts, width, counted)
        for cell in range(cells):
            parent[cell] -= counted[cell]
        for place in range(4):
            waiting[top, place], waiting[top + 1, place] = large[place], small[place]
        top += 1

    values = np.empty((nodes, outputs), np.float32)
    for node in range(nodes):
        for output in range(outputs):
            slope, curvature = unpack(totals[node, output])
            values[node, output] = -rate * slope / (curvature + rules.l2)
    return feature[:nodes], child[:nodes], masks[:nodes], values, reached


@inlined
def _partition(
    bins: np.ndarray, feature: int, goes_right: np.ndarray, rows: np.ndarray, spare: np.ndarray
) -> int:
    """Move the rows that go left to the front, in order, and count them."""
    lefts = rights = unsigned(0)
    for row in rows:
        side = unsigned(goes_right[bins[row, feature]])
        rows[lefts] = spare[rights] = row  # writing both is cheaper than guessing wrong
        lefts += unsigned(1) - side
        rights += side
    for place in range(rights):
        rows[lefts + place] = spare[place]
    return signed(lefts)
