"""Numbers whose exact values matter, such as an amount fixed by law, or a code."""

import numpy as np

from foldwise.features.access import commonest, find

_MIN_ROWS = 5
_MIN_VALUES = 8
_MAX_OUTPUTS = 8
_MIN_EXCESS = 2.0
_CLIFF = 16  # four standard errors, squared: one cliff in a curve must not pass for jaggedness


def often_repeated(counts: np.ndarray, at_most: int) -> np.ndarray:
    """The places in a tally of the values with rows enough to have a mean target."""
    return commonest(counts, _MIN_ROWS, at_most)


def main_outputs(targets: np.ndarray) -> np.ndarray:
    """The few columns of `targets` that vary most: the commonest classes, if they are many."""
    if targets.shape[1] <= _MAX_OUTPUTS:
        return targets
    return targets[:, commonest(targets.var(axis=0), 0, _MAX_OUTPUTS)]


def are_jagged(repeated: np.ndarray, values: np.ndarray, targets: np.ndarray) -> bool:
    """Whether the mean targets jump about among the `repeated` values of a column.

    Along a smooth curve, neighbours' means differ by chance alone, so their squared differences in
    standard errors average 1. The means are jagged if the average is far above that.
    """
    if len(repeated) < _MIN_VALUES:
        return False
    place = find(repeated, values) + 1

    def sums(of: np.ndarray | None) -> np.ndarray:
        return np.bincount(place, of, len(repeated) + 1)[1:]

    def of_neighbours(by_value: np.ndarray) -> np.ndarray:
        return by_value[1:] + by_value[:-1]

    rows, squares = sums(None), []
    for target in targets.T:
        total, pair_rows = sums(target), of_neighbours(rows)
        mean = of_neighbours(total) / pair_rows
        variance = of_neighbours(sums(target**2)) / pair_rows - mean**2
        informative = variance > 1e-6  # above single precision's rounding
        squared_error = (variance * of_neighbours(1 / rows))[informative]
        squares.append(np.minimum(np.diff(total / rows)[informative] ** 2 / squared_error, _CLIFF))
    count = max(map(len, squares))
    excess = np.concatenate(squares).mean() - 1 if count else 0
    return bool(excess > max(_MIN_EXCESS, 4 * (3 / max(count, 1)) ** 0.5))
