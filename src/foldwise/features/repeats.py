"""Numbers whose exact values matter, such as an amount fixed by law, or a code."""

import numpy as np

from foldwise.features.access import commonest, find

_MIN_ROWS = 5
_MAX_CLASSES = 8
_MIN_EXCESS = 2.0


def repeated_values(values: np.ndarray, y: np.ndarray, at_most: int) -> tuple[np.ndarray, bool]:
    """The often-repeated values, in order, and whether the class rates jump about among them.

    Along a smooth curve, neighbours' rates differ by chance alone, so their squared differences in
    standard errors average 1. The rates are jagged if the average is far above that.
    """
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    distinct, counts = np.unique(values, return_counts=True)
    kept = commonest(counts, _MIN_ROWS, at_most)
    if len(kept) < 8:
        return distinct[kept], False
    rows, place = counts[kept], find(distinct[kept], values) + 1
    pair_rows = rows[1:] + rows[:-1]
    squares = []
    for label in commonest(np.bincount(y), 1, _MAX_CLASSES):
        hits = np.bincount(place, y == label)[1:]
        shared = (hits[1:] + hits[:-1]) / pair_rows
        variance = shared * (1 - shared) * pair_rows / (rows[1:] * rows[:-1])
        informative = variance > 0
        # Capped, so that one cliff in a curve does not pass for jaggedness.
        squares.append(
            np.minimum(np.diff(hits / rows)[informative] ** 2 / variance[informative], 16)
        )
    count = max(map(len, squares))
    excess = np.concatenate(squares).mean() - 1 if count else 0
    return distinct[kept], bool(excess > max(_MIN_EXCESS, 4 * (3 / max(count, 1)) ** 0.5))
