"""Sums of slopes and curvatures by bin.

A row's slope and curvature are rounded to integers and packed into the two halves of one int64.
One addition then sums both, and sums are exact: they do not depend on the order of the rows, and
a parent's histogram less one child's is exactly the other's.
"""

import numpy as np

from foldwise.models.trees.kernel import inlined, kernel, unsigned

# Units are chosen so that all rows together come to this, which fits a half with room to spare.
CAPACITY = 2.0**30


@inlined
def pack(slope: float, curvature: float) -> int:
    return (int(np.rint(slope)) << 32) + int(np.rint(curvature))


@inlined
def unpack(packed: int) -> tuple[float, float]:
    return float(packed >> 32), float(packed & 0xFFFFFFFF)


@kernel
def build_histogram(
    bins: np.ndarray,
    rows: np.ndarray,
    packed: np.ndarray,
    features: np.ndarray,
    starts: np.ndarray,
    width: int | None,
    histogram: np.ndarray,
) -> None:
    """Output k of bin b of features[j] is summed in histogram[(starts[j] + b) * outputs + k]."""
    outputs = unsigned(1 if width is None else width)
    histogram[:] = 0
    for row in rows:
        first = packed[row * outputs]
        for slot in range(unsigned(len(features))):
            cell = (starts[slot] + unsigned(bins[row, features[slot]])) * outputs
            if width is None:
                histogram[cell] += first
            else:
                for output in range(outputs):
                    histogram[cell + output] += packed[row * outputs + output]
