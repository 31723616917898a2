"""Entries side by side: their scores by fold, their intervals, and which gaps are real."""

from typing import Any

import numpy as np

from foldwise.report.analyses.samples import sample, scored_once
from foldwise.tasks.uncertainty import Bootstrap, interval, within_noise
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Study

_RESAMPLED_ROWS = 100_000


class Comparison:
    """Every entry meets the same resamples of the same rows, so gaps are paired."""

    def __init__(self, study: Study) -> None:
        once, seed = scored_once(study), study.settings.seed
        self._study, self._scored = study, len(once)
        self._places = sample(once, _RESAMPLED_ROWS, seed)
        self._bootstrap = Bootstrap(study.metric, study.oof_y[self._places], seed)
        self._luck: dict[str, np.ndarray] = {}

    def entry(self, one: Candidate) -> dict[str, Any]:
        study = self._study
        ends = np.cumsum([len(split.validation) for split in study.splits])[:-1]
        by_fold = map(
            study.metric, np.split(study.oof_y, ends), np.split(self._prediction(one), ends)
        )
        return {
            "name": one.name,
            "score": one.score,
            "interval": self._bounded(self._resampled(one)),
            "log_loss": one.log_loss,
            "folds": list(by_fold),
            "weights": one.weights,
        }

    def gap(self, one: Candidate, other: Candidate) -> dict[str, Any]:
        """By how much `one` is the better."""
        sign = 1 if self._study.metric.higher_is_better else -1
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
        return self._bounded(self._resampled(one, np.sqrt(1 + self._scored / rows)))

    def _prediction(self, one: Candidate) -> np.ndarray:
        return one.labels if self._study.metric.wants_labels else one.probabilities

    def _resampled(self, one: Candidate, stretch: float = 1.0) -> np.ndarray:
        if one.name not in self._luck:
            sums = self._bootstrap.tally(self._prediction(one)[self._places])
            score, resampled = next(self._bootstrap.scores([sums]))
            # Luck shrinks with the root of the rows, so a sample of them tells the whole's.
            self._luck[one.name] = (resampled - score) * np.sqrt(len(self._places) / self._scored)
        return one.score + stretch * self._luck[one.name]

    def _bounded(self, scores: np.ndarray) -> list[float]:
        metric = self._study.metric
        least, most = -1 if metric.name == "mcc" else 0, 1 if metric.higher_is_better else None
        return np.clip(interval(scores), least, most).tolist()


def without_features(study: Study) -> tuple[float, float]:
    """The log loss and the metric of giving every row the classes' shares."""
    shares = np.bincount(study.y, minlength=study.n_classes) / len(study.y)
    return study.measure(study.oof_y, np.broadcast_to(shares, (len(study.oof_y), len(shares))))
