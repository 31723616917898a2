"""One target's out-of-fold answers beside the truth: what every view of the mistakes is given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.report.analyses.samples import sample, scored_once
from foldwise.tasks.decisions import Decision
from foldwise.tasks.metrics import Metric, by_target
from foldwise.tasks.task import Task
from foldwise.training.candidates import Candidate
from foldwise.training.study import Study

_WORST_ROWS = 10


@dataclass(frozen=True)
class Scored:
    """`task` has this one target. Each array has a row for each row that was scored; `estimates`
    are as in tasks/task.py and `answers` as in tasks/metrics.py.
    """

    task: Task
    metric: Metric
    decision: Decision
    ids: np.ndarray
    y: np.ndarray
    estimates: np.ndarray
    answers: np.ndarray
    weight: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """Each row's class or grade; its first choice, if the answers offer several."""
        if self.metric.wants == "probabilities":
            return self.answers.argmax(axis=1)
        return self.answers[:, 0] if self.metric.wants == "ranking" else self.answers

    def thinned(self, most: int) -> Self:
        """Up to `most` of the rows, at random."""
        if len(self.y) <= most:
            return self
        rows = sample(len(self.y), most, seed=0)
        arrays = ("ids", "y", "estimates", "answers", "weight")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def costliest(self, errors: np.ndarray) -> np.ndarray:
        """The few rows with the greatest weighted errors, the worst first."""
        costs = errors * self.weight
        worst = np.argsort(-costs, kind="stable")[:_WORST_ROWS]
        return worst[costs[worst] > 0]


def by_scored_target(study: Study, entry: Candidate, ids: np.ndarray) -> Iterator[Scored]:
    """`ids` are the training rows'. Of repeated folds, only the first are used."""
    once = slice(len(scored_once(study)))
    rows = study.oof_rows[once]
    y, weight = study.y[rows], np.ones(len(rows)) if study.weight is None else study.weight[rows]
    estimates = by_target(y, study.task.estimates(entry.predictions[once]))
    answers = by_target(y, entry.answers[once])
    for name, decision, (truth, estimated), (_, answered) in zip(
        study.task.names, entry.decisions, estimates, answers, strict=True
    ):
        task = replace(study.task, names=[name])
        yield Scored(task, study.metric, decision, ids[rows], truth, estimated, answered, weight)
