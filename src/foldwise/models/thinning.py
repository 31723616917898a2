"""A bounded sample of rows that stands for all of them, however they are ordered."""

import numpy as np


def thinned(rows: int, most: int) -> np.ndarray | slice:
    """One row from each of `most` equal runs, the same on every call.

    Every k-th row would not do: hours, shifts and pairs come round with a period of their own.
    """
    if rows <= most:
        return slice(None)
    starts = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])
