"""The features that each kind of model is given, fitted on one fold's training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.features.access import by_column, commonest
from foldwise.features.coordinates import fit_coordinates
from foldwise.features.encoder import Encoder
from foldwise.features.pilot import Pilot, weighted_effects, with_crosses
from foldwise.features.plain import fit_plain
from foldwise.features.rich import fit_rich
from foldwise.features.sample import Sample
from foldwise.features.tree_inputs import fit_tree_inputs
from foldwise.models.matrices import Matrix
from foldwise.options import Settings
from foldwise.training.member import Inputs

Fitted = tuple[Inputs, Any]
FeatureSet = Callable[[Sample, Pilot | None, Settings], Fitted]
"""Gives the fitted inputs, and the features of the sample's own rows."""

_COVARIANCE_COLUMNS = 700  # few enough for their covariance to be quick
_NETWORK_COLUMNS = 3000  # every step updates a layer's worth of weights for each, however rare


def main_effects(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    """With a pilot, those that say little are scaled down."""
    if settings.features == "compact":
        return fit_coordinates(sample)
    table = by_column(sample.table)
    if pilot is not None:
        encoder = weighted_effects(pilot)
    elif settings.features == "plain":
        encoder = fit_plain(table, settings.normalize)
    else:
        encoder = fit_rich(table, sample.targets)
    # Single precision halves the time, and is ample for columns of unit scale.
    return encoder, encoder.transform(table, np.float32 if settings.normalize else np.float64)


def crossed_effects(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    if pilot is None:
        return main_effects(sample, pilot, settings)
    encoder = with_crosses(sample, pilot)
    return encoder, encoder.transform(sample.table, np.float32)


def for_covariance(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    encoder, X = main_effects(sample, pilot, settings)
    return (
        _narrowed(encoder, X, _COVARIANCE_COLUMNS) if settings.features == "rich" else (encoder, X)
    )


def for_network(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    return _narrowed(*main_effects(sample, pilot, settings), _NETWORK_COLUMNS)


def for_trees(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    return fit_tree_inputs(sample)


def for_distances(sample: Sample, pilot: Pilot | None, settings: Settings) -> Fitted:
    return fit_coordinates(sample)


def _narrowed(encoder: Inputs, X: Matrix, most: int) -> Fitted:
    """Of a sparse matrix, keep the columns with the greatest sums of squares."""
    if isinstance(X, np.ndarray) or X.shape[1] <= most or not isinstance(encoder, Encoder):
        return encoder, X
    kept = commonest((X**2).sum(axis=0), 0, most)
    return encoder.narrowed(kept), X[:, kept]
