"""An outside estimator's features: a DataFrame with names and categories, if it can use one."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.columns.table import Columns, Table
from foldwise.errors import InputError
from foldwise.features.access import commonest, level_counts
from foldwise.features.pilot import Pilot
from foldwise.features.sample import Sample
from foldwise.models.matrices import dense
from foldwise.options import Settings
from foldwise.reading.spelling import numbered
from foldwise.training.feature_sets import FeatureSet, Fitted, for_trees, main_effects
from foldwise.training.member import Inputs

_MAX_DENSE_CELLS = 200_000_000
_BOOSTERS = ("lightgbm", "xgboost", "catboost")
_OTHER = "(other)"


@dataclass(frozen=True)
class NamedColumns:
    """Numbers, with NaN for blanks, and categories of the `kept` levels and one for all others."""

    names: list[str]
    kept: list[np.ndarray]

    def transform(self, table: Table) -> pd.DataFrame:
        columns: list[Any] = list(dense(table.numbers).T)
        for codes, levels, kept in zip(table.codes.T, table.columns.levels, self.kept, strict=True):
            place = np.where(np.isin(codes, kept), np.searchsorted(kept, codes), len(kept))
            names = pd.Index(numbered([*(levels[code] for code in kept), _OTHER]))
            columns.append(pd.Categorical.from_codes(place, names))
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def sources(self, columns: Columns) -> list[str]:
        return [*columns.numbers, *columns.categories]


@dataclass(frozen=True)
class Filled:
    """For an estimator that takes no sparse matrix."""

    inputs: Inputs

    def transform(self, table: Table) -> np.ndarray:
        return dense(self.inputs.transform(table))

    def sources(self, columns: Columns) -> list[str]:
        return self.inputs.sources(columns)


def feature_sets_for(estimator: Any) -> list[FeatureSet]:
    """A class of the user's own, or a pipeline, does not say what it takes, so it is offered the
    DataFrame first and then numbers only.
    """
    library = type(estimator).__module__.partition(".")[0]
    if library in _BOOSTERS:
        return [partial(_named_columns, safe_names=True)]
    if hasattr(estimator, "categorical_features"):  # it has a byte for a level
        return [partial(_named_columns, most_levels=254)]
    numeric = partial(_numbers_only, estimator)
    if library in ("sklearn", "foldwise") and not hasattr(estimator, "steps"):
        return [numeric]
    return [_named_columns, numeric]


def _named_columns(
    sample: Sample,
    pilot: Pilot | None,
    settings: Settings,
    safe_names: bool = False,
    most_levels: int | None = None,
) -> Fitted:
    table = sample.table
    if (
        not isinstance(table.numbers, np.ndarray)
        and np.prod(table.numbers.shape) > _MAX_DENSE_CELLS
    ):
        return for_trees(sample, pilot, settings)
    names = [*table.columns.numbers, *table.columns.categories]
    if safe_names:  # these libraries keep names in JSON, and refuse its punctuation
        names = [re.sub(r'[\[\]{}<>":,\s]', "_", name) for name in names]
    kept = [
        commonest(level_counts(table, column), 1, most_levels or len(table))
        for column in range(table.codes.shape[1])
    ]
    inputs = NamedColumns(numbered(names), kept)
    return inputs, inputs.transform(table)


def _numbers_only(
    estimator: Any, sample: Sample, pilot: Pilot | None, settings: Settings
) -> Fitted:
    """The trees' inputs if its tags allow blanks, and otherwise the linear models' main effects."""
    features = for_trees if _accepts(estimator, "allow_nan") else main_effects
    inputs, X = features(sample, None, settings)
    if isinstance(X, np.ndarray) or _accepts(estimator, "sparse"):
        return inputs, X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
        raise InputError(
            f"{type(estimator).__name__} takes no sparse matrix, and {X.shape[0]:,} rows of "
            f"{X.shape[1]:,} features are too many to fill in. Drop the many-levelled columns."
        )
    return Filled(inputs), dense(X)


def _accepts(estimator: Any, what: str) -> bool:
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    return bool(tags and getattr(tags.input_tags, what))
