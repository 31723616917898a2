"""The jobs of one fold: its preparation, which its models share, and each model's fit."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cancellation import wrap_up_at
from foldwise.columns.table import Table
from foldwise.errors import RunError
from foldwise.features.pilot import Pilot, fit_pilot
from foldwise.features.sample import Sample
from foldwise.models.model import Fit
from foldwise.models.target_scale import TargetScale
from foldwise.models.thinning import thinned
from foldwise.training.member import Member
from foldwise.training.recipe import Recipe, rows_of
from foldwise.training.study import Study
from foldwise.training.transform import FittedTransform, fit_transform

_MEASURED_ROWS, _MEASURED_TARGETS = 5000, 200_000  # of the training rows, for their loss
_WATCHED_ROWS = 12_000


@dataclass(frozen=True)
class Fold:
    """Split number `index`; the one after the last trains on every row.

    `fitted`, `constant` and `scale` are as in a `Member`. `tables` are the training and validation
    rows after the user's transform, if there is one.
    """

    index: int
    training: np.ndarray
    validation: np.ndarray
    fitted: np.ndarray
    constant: np.ndarray
    scale: TargetScale
    transform: FittedTransform | None = None
    tables: tuple[Table, Table] | None = None

    def sample(self, study: Study, validation: bool = False) -> Sample:
        rows = self.validation if validation else self.training
        table = self.tables[validation] if self.tables else study.table.take(rows)
        targets = self.scale.apply(study.targets[rows][:, self.fitted])
        weight = study.weight_of(rows)
        if weight is not None and weight.any():
            weight = (weight / weight.mean()).astype(np.float32)
        seed = study.settings.seed * 1009 + self.index
        deck = study.deck.take(rows)
        if not validation:  # the study's deciles of an amount know the validation rows too
            deck = replace(deck, strata=study.task.strata(study.y[rows]))
        return Sample(table, targets, study.loss, deck, weight, seed)


@dataclass(frozen=True)
class Trained:
    """One fit's result. Its lists have an item for each value on the path."""

    members: list[Member]
    fits: list[Fit | None]
    training: list[tuple[float, float]]
    predictions: list[np.ndarray]
    seconds: float
    cut_short: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


def prepare(index: int, study: Study) -> Fold:
    training, validation = np.arange(len(study.y)), np.arange(0)
    if index < len(study.splits):
        training, validation = study.splits[index].training, study.splits[index].validation
    if study.weight is not None and study.weight[training].any():
        training = training[study.weight[training] > 0]
    targets = study.targets[training]
    fitted = np.flatnonzero(np.ptp(targets, axis=0) > 0)
    constant = targets.mean(axis=0, dtype=float)
    if not study.loss.fits_amounts:  # a class that training never met gets the share of half a row
        half = 0.5 / (len(training) + 1)
        constant = study.loss.predict(study.loss.link(constant.clip(half, 1 - half)))
    scale = TargetScale.fit(targets[:, fitted], study.loss)
    fold = Fold(index, training, validation, fitted, constant, scale)
    if study.frame is None:
        return fold
    transform, table = fit_transform(
        study.transform, study.frame.iloc[training], _labels(study, training), study.settings
    )
    held = (
        transform.table(study.frame.iloc[validation]) if len(validation) else table.take(validation)
    )
    return replace(fold, transform=transform, tables=(table, held))


def prepare_pilot(study: Study, fold: Fold) -> Pilot | None:
    return fit_pilot(fold.sample(study)) if len(fold.fitted) else None


def train(
    recipe: Recipe, seconds: float | None, study: Study, fold: Fold, pilot: Pilot | None = None
) -> Trained:
    """Fit features and models on the fold's training rows, and predict its validation rows.

    After `seconds`, a model that is still improving stops where it is.
    """
    started = time.monotonic()
    wrap_up_at.set(None if seconds is None else started + seconds)
    if not recipe.standardises:
        fold = replace(
            fold, scale=TargetScale(np.zeros(len(fold.fitted)), np.ones(len(fold.fitted)))
        )
    sample, held = fold.sample(study), fold.sample(study, validation=True)
    # A pilot's errors belong to rows of the whole sample.
    some = thinned(len(sample), (not pilot and recipe.most_rows) or len(sample))
    sample, rows = (
        replace(sample.take(some), seed=sample.seed + 7919 * recipe.seed),
        fold.training[some],
    )
    # The report draws the first fold's curves.
    watched = held.take(thinned(len(held), _WATCHED_ROWS)) if fold.index == 0 else None
    run = replace(study.settings, features=recipe.features)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            cooked = recipe.cook(sample, pilot, watched, run) if len(fold.fitted) else None
            fits: list[Fit | None] = [*cooked.fits] if cooked else [None] * len(recipe.values)
    except FloatingPointError as error:
        raise RunError(f"{recipe.name}: {error}: --set {recipe.name}.learning_rate=...") from error
    cut_short = seconds is not None and time.monotonic() > started + seconds
    inputs = cooked.inputs if cooked else None
    shared = study.task.loss, fold.scale, fold.fitted, fold.constant, fold.transform
    members = [Member(inputs, fit.scorer if fit else None, *shared) for fit in fits]
    training, predictions = [], []
    if len(held):
        few = thinned(len(rows), min(_MEASURED_ROWS, _MEASURED_TARGETS // len(fold.constant)))
        few_X, held_X = rows_of(cooked.X, few) if cooked else None, members[0].features(held.table)
        for member in members:
            training.append(
                study.measure(rows[few], member.predict_features(few_X, len(rows[few])))
            )
            predictions.append(member.predict_features(held_X, len(held)))
    seconds, settings = time.monotonic() - started, cooked.settings if cooked else {}
    return Trained(members, fits, training, predictions, seconds, cut_short, settings)


def _labels(study: Study, rows: np.ndarray) -> pd.Series | pd.DataFrame:
    """For the user's transform: amounts, or class numbers with the positive class as 1."""
    y, names = study.y[rows], study.task.names
    return pd.Series(y, name=names[0]) if y.ndim == 1 else pd.DataFrame(y, columns=names)
