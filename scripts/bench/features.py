"""Fitting and applying rich features, beside scikit-learn building the same kinds of column."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from foldwise.features.rich import fit_rich

from .contests import every_shape
from .timing import race, timed


def rows():
    with threadpool_limits(1):
        return [_race(name, contest.train, contest.y) for name, contest in every_shape()]


def _race(name, table, y):
    ours, X = timed(lambda: fit_rich(table, y).transform(table))
    theirs, peer_X = timed(lambda: _peer(table))
    note = f"columns: ours {X.shape[1]:,}, the peer's {peer_X.shape[1]:,}"
    return race(name, ours, "scikit-learn", theirs, note)


def _peer(table):
    """Scaled numbers, piecewise-linear bases, the commonest exact values, and levels."""
    parts = [StandardScaler().fit_transform(table.numbers)]
    if pieces := min(16, 400 // table.numbers.shape[1]):
        basis = SplineTransformer(pieces + 1, 1, knots="quantile", sparse_output=True)
        values = OneHotEncoder(min_frequency=5, max_categories=33)
        parts += [basis.fit_transform(table.numbers), values.fit_transform(table.numbers)]
    if table.codes.shape[1]:
        parts.append(OneHotEncoder().fit_transform(table.codes))
    return np.asarray(parts[0]) if len(parts) == 1 else sparse.hstack(parts, "csr")
