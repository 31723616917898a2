"""Fitting a metric's decision out of fold. It leaves the usual one only for a real gain."""

from collections.abc import Iterable

import numpy as np

from foldwise.tasks.decisions import Decision, decide
from foldwise.tasks.formulas import Blocks
from foldwise.tasks.metrics import by_target
from foldwise.tasks.uncertainty import is_above
from foldwise.training.study import Study


def fit_decisions(study: Study, predictions: np.ndarray) -> tuple[list[Decision], np.ndarray]:
    """A decision for each target, and each row's answer under ones fitted without its part."""
    estimates = study.task.estimates(predictions)
    tried = [_Options(study, *pair) for pair in by_target(study.oof_y, estimates)]

    def stacked(answers: list[np.ndarray]) -> np.ndarray:
        return answers[0] if len(answers) == 1 else np.stack(answers, axis=1)

    usual = stacked([one.answers([0] * len(one.parts)) for one in tried])
    if len(tried[0].overall) > 1 and len(tried[0].parts) > 1:
        choices = [one.best() for one in tried]
        moved = stacked([one.answers(own[:-1]) for one, own in zip(tried, choices, strict=True)])
        after, before = (study.metric.sign * study.bootstrap.scores(one) for one in (moved, usual))
        if is_above(after, before):
            return [one.overall[own[-1]] for one, own in zip(tried, choices, strict=True)], moved
    return [one.overall[0] for one in tried], usual


class _Options:
    """One target's options: `overall` from all the rows, and for each part from the other parts."""

    def __init__(self, study: Study, y: np.ndarray, estimates: np.ndarray) -> None:
        self.metric, self.y, self.weight = study.metric, y, study.oof_weight
        names, self.part = np.unique(study.oof_part, return_inverse=True)
        self.parts = [np.flatnonzero(self.part == index) for index in range(len(names))]
        self.estimates = [estimates[rows] for rows in self.parts]
        self.overall = self.metric.options(y, estimates)
        others = [self.part != index for index in range(len(names))]
        self.by_part = [
            self.metric.options(y[rows], estimates[rows]) if rows.any() else self.overall
            for rows in others
        ]

    def answers(self, choices: Iterable[int]) -> np.ndarray:
        """Each part's, under the option of its own choice."""
        pieces = np.concatenate(
            [
                decide([options[choice]], estimates)
                for options, choice, estimates in zip(
                    self.by_part, choices, self.estimates, strict=True
                )
            ]
        )
        answers = np.empty_like(pieces)
        answers[np.concatenate(self.parts)] = pieces
        return answers

    def best(self) -> np.ndarray:
        """The best option without each part in turn, and then with all. The earlier wins a tie."""
        answers = (self.answers([index] * len(self.parts)) for index in range(len(self.overall)))
        scores = self.metric.sign * np.array([self._scores(one) for one in answers])
        return np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)

    def _scores(self, answers: np.ndarray) -> np.ndarray:
        metric, y, weight, count = self.metric, self.y, self.weight, len(self.parts)
        if metric.tally is None:
            subsets = (self.part != index for index in range(count + 1))
            return np.array(
                [metric(y[s], answers[s], None if weight is None else weight[s]) for s in subsets]
            )
        blocks = Blocks(self.part, count, np.ones(len(y)) if weight is None else weight)
        sums = metric.tally(y, answers, blocks)
        return metric.formula(np.concatenate([sums.sum(axis=0) - sums, sums.sum(axis=0)[None]]))
