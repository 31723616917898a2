"""Sums of gradients and Hessians by bin.

A row's gradient and Hessian are rounded to integers and packed into the two halves of one int64.
One addition then sums both, and sums are exact: they do not depend on the order of the rows, and
a parent's histogram less one child's is exactly the other's.
"""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.kernel import kernel, part, unsigned

# Units are chosen so that all rows together come to this, which fits a half with room to spare.
CAPACITY = 2.0**30


class DrawnRows(NamedTuple):
    """The rows and features that one tree may use. A feature's place here is its slot."""

    bins: np.ndarray  # (all rows, columns) uint8
    packed: np.ndarray  # (all rows,) int64, filled for `rows`
    rows: np.ndarray  # uint32
    features: np.ndarray  # (slots,) uintp: each slot's column of `bins`
    is_category: np.ndarray  # (slots,)
    starts: np.ndarray  # (slots + 1,) uintp: each slot's first bin in a histogram


@part
def pack(gradient: float, hessian: float) -> int:
    return (int(np.rint(gradient)) << 32) + int(np.rint(hessian))


@part
def unpack(packed: int) -> tuple[float, float]:
    return float(packed >> 32), float(packed & 0xFFFFFFFF)


@kernel
def build_histogram(sample: DrawnRows, rows: np.ndarray, histogram: np.ndarray) -> None:
    """Bin b of a slot is summed in histogram[starts[slot] + b]."""
    bins, packed, features, starts = sample.bins, sample.packed, sample.features, sample.starts
    histogram[:] = 0
    for row in rows:
        derivatives = packed[row]
        for slot in range(unsigned(len(features))):
            histogram[starts[slot] + unsigned(bins[row, features[slot]])] += derivatives
