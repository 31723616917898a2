"""Numbers whose exact values matter, such as an amount fixed by law, or a code."""

import numpy as np

from foldwise.features.access import commonest, find

_MIN_ROWS = 5
_MIN_VALUES = 8
_MAX_OUTPUTS = 8
_MIN_EXCESS = 2.0
# A curve may have a few sharp bends, as a count has at 0, so its largest departures do not count.
_BENDS = 2
_CLIFF = 16  # four standard errors, squared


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

    Along a smooth curve, a value's mean departs from the middle of its two neighbours' by chance
    alone, so the squared departures in standard errors average 1. Jagged ones average far more.
    """
    if len(repeated) < _MIN_VALUES:
        return False
    place = find(repeated, values) + 1

    def sums(of: np.ndarray | None) -> np.ndarray:
        return np.bincount(place, of, len(repeated) + 1)[1:]

    def of_three(by_value: np.ndarray, own: float = 1, others: float = 1) -> np.ndarray:
        return own * by_value[1:-1] + others * (by_value[:-2] + by_value[2:])

    rows, squares = sums(None), []
    for target in targets.T:
        total = sums(target)
        mean = of_three(total) / of_three(rows)
        variance = of_three(sums(target**2)) / of_three(rows) - mean**2
        informative = variance > 1e-6  # above single precision's rounding
        departure = of_three(total / rows, 1, -1 / 2)[informative]
        squared_error = (variance * of_three(1 / rows, 1, 1 / 4))[informative]
        squares.append(np.sort(departure**2 / squared_error)[:-_BENDS].clip(max=_CLIFF))
    count = max(map(len, squares))
    excess = np.concatenate(squares).mean() - 1 if count else 0
    return bool(excess > max(_MIN_EXCESS, 4 * (3 / max(count, 1)) ** 0.5))
