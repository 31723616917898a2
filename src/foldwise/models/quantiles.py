"""Quantiles of a column in which one value may fill most of the rows."""

import numpy as np

# Capping one count lowers the share, which may cap others. A few passes come close enough.
_CAPPING_PASSES = 6


def quantiles(distinct: np.ndarray, counts: np.ndarray, pieces: int) -> np.ndarray:
    """Those of the sorted `distinct` values, with the least and the greatest, that cut the rows
    into at most `pieces` equal shares. `counts` has each value's rows.

    A value that fills many rows, such as an amount of 0, counts for one share only.
    """
    if len(distinct) <= pieces + 1:
        return distinct
    weight = counts.astype(float)
    for _ in range(_CAPPING_PASSES):
        if weight.max() <= (share := weight.sum() / pieces):
            break
        weight = np.minimum(weight, share)
    places = np.searchsorted(np.cumsum(weight), weight.sum() * np.arange(1, pieces) / pieces)
    return distinct[np.unique([0, *places, len(distinct) - 1])]
