"""Numbers whose exact values matter, such as an amount fixed by law, or a code."""

import numpy as np

from foldwise.features.access import commonest, find

_MIN_ROWS = 5
_MAX_CLASSES = 8
_MIN_EXCESS = 2.0


def often_repeated(counts: np.ndarray, at_most: int) -> np.ndarray:
    """The places in a tally of the values with rows enough to have a class rate."""
    return commonest(counts, _MIN_ROWS, at_most)


def are_jagged(repeated: np.ndarray, values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the class rates jump about among the `repeated` values of a column.

    Along a smooth curve, neighbours' rates differ by chance alone, so their squared differences in
    standard errors average 1. The rates are jagged if the average is far above that.
    """
    if len(repeated) < 8:
        return False
    classes = y.max() + 1
    cell = (find(repeated, values) + 1) * classes + y
    by_class = np.bincount(cell, minlength=(len(repeated) + 1) * classes).reshape(-1, classes)
    rows = by_class[1:].sum(axis=1)
    pair_rows = rows[1:] + rows[:-1]
    squares = []
    for hits in by_class[1:, commonest(by_class.sum(axis=0), 1, _MAX_CLASSES)].T:
        shared = (hits[1:] + hits[:-1]) / pair_rows
        variance = shared * (1 - shared) * pair_rows / (rows[1:] * rows[:-1])
        informative = variance > 0
        # Capped, so that one cliff in a curve does not pass for jaggedness.
        squares.append(
            np.minimum(np.diff(hits / rows)[informative] ** 2 / variance[informative], 16)
        )
    count = max(map(len, squares))
    excess = np.concatenate(squares).mean() - 1 if count else 0
    return bool(excess > max(_MIN_EXCESS, 4 * (3 / max(count, 1)) ** 0.5))
