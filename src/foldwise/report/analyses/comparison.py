"""Entries side by side: their scores by fold, their intervals, and which gaps are real."""

from typing import Any

import numpy as np

from foldwise.errors import InputError
from foldwise.report.analyses.samples import own_rows, sample
from foldwise.tasks.uncertainty import Bootstrap, interval, within_noise
from foldwise.training.candidates import Candidate
from foldwise.training.study import Study

# A metric that has no sums is called on every resample, so it gets only about this many rows,
_CALLED_ROWS = 10_000
# but enough groups for their spread to show.
_FEWEST_UNITS = 200


class Comparison:
    """Every entry meets the same resamples of the same rows, so gaps are paired."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._luck: dict[str, np.ndarray] = {}
        self._places: np.ndarray | slice = slice(None)
        self._share = 1.0
        if study.metric.tally is None and len(study.oof_rows) > _CALLED_ROWS:
            self._places, self._share = _whole_units(study)
            rows, units = study.oof_rows[self._places], study.oof_units[self._places]
            self._bootstrap = Bootstrap(
                study.metric, study.y[rows], study.settings.seed, study.weight_of(rows), units
            )
        else:
            self._bootstrap = study.bootstrap

    def entry(self, one: Candidate) -> dict[str, Any]:
        study = self._study
        ends = np.cumsum([len(split.validation) for split in study.splits])
        folds = map(slice, [0, *ends], ends)
        return {
            "name": one.name,
            "score": one.score,
            "interval": self._bounded(self._resampled(one)),
            "loss": one.loss,
            "log_loss": None if study.loss.fits_amounts else one.loss,
            "folds": [self._score(one, fold) for fold in folds],
            "weights": one.weights,
        }

    def gap(self, one: Candidate, other: Candidate) -> dict[str, Any]:
        """By how much `one` is the better."""
        sign = self._study.metric.sign
        scores, others = self._resampled(one), self._resampled(other)
        return {
            "entry": one.name,
            "other": other.name,
            "lead": sign * (one.score - other.score),
            "interval": interval(sign * (scores - others)),
            "real": not within_noise(scores, others),
        }

    def on_new_rows(self, one: Candidate, rows: int) -> list[float]:
        """Where a score on that many new rows should fall: their luck adds to these rows'."""
        return self._bounded(self._resampled(one, np.sqrt(1 + len(own_rows(self._study)) / rows)))

    def _score(self, one: Candidate, places: np.ndarray | slice) -> float:
        study = self._study
        rows = study.oof_rows[places]
        try:
            return study.metric(study.y[rows], one.answers[places], study.weight_of(rows))
        except InputError:  # a user's function may refuse a fold that lacks a class
            return np.nan

    def _resampled(self, one: Candidate, stretch: float = 1.0) -> np.ndarray:
        if one.name not in self._luck:
            centre = one.score if self._share == 1 else self._score(one, self._places)
            resampled = self._bootstrap.scores(one.answers[self._places])
            # Luck shrinks with the root of the rows, so a sample of them tells the whole's.
            self._luck[one.name] = (resampled - centre) * np.sqrt(self._share)
        return one.score + stretch * self._luck[one.name]

    def _bounded(self, scores: np.ndarray) -> list[float]:
        metric = self._study.metric
        return np.clip(interval(scores), metric.least, metric.most).tolist()


def without_features(study: Study) -> tuple[float, float]:
    """The loss and the metric of giving every row the same, best prediction."""
    rows, loss = own_rows(study), study.loss
    constant = loss.predict(loss.best_constant(study.targets[rows], study.weight_of(rows)))
    predictions = np.broadcast_to(constant, (len(rows), len(constant)))
    try:
        return study.measure(rows, predictions)
    except InputError:  # a user's function, such as a correlation, may refuse a constant
        return study.mean_loss(rows, predictions), np.nan


def _whole_units(study: Study) -> tuple[np.ndarray, float]:
    """The out-of-fold places of a sample of the rows or groups, and its share of them."""
    units = np.unique(study.oof_units)
    wanted = max(len(units) * _CALLED_ROWS // len(study.oof_rows), _FEWEST_UNITS)
    taken = sample(units, wanted, study.settings.seed)
    return np.flatnonzero(np.isin(study.oof_units, taken)), len(taken) / len(units)
