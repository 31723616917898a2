"""What a report is made from."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from foldwise.contest.load import Contest
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated
from foldwise.training.study import Study


@dataclass(frozen=True)
class FinishedRun:
    """`candidates` are ranked, the chosen one first. `source` names the contest as it was given.

    `started` and `deadline` are on the clock of `time.monotonic()`. A run of `foldwise blend` has
    the folders that it `blended`, and no `models`. `out` is the folder that it writes to.
    `frames` names the options that were given as DataFrames.
    """

    id: str
    source: str
    contest: Contest
    study: Study
    models: list[Validated]
    candidates: list[Candidate]
    notes: list[str]
    started: float
    deadline: float | None
    blended: list[str]
    out: Path
    frames: list[str] = field(default_factory=list)

    @property
    def chosen(self) -> Candidate:
        return self.candidates[0]

    @cached_property
    def scores(self) -> dict[str, float]:
        return {one.name: one.score for one in self.candidates}

    @cached_property
    def ranked_models(self) -> list[Validated]:
        """The best score first."""
        sign, by_name = self.study.metric.sign, {model.name: model for model in self.models}
        names = [name for name in self.scores if name in by_name]
        order = np.argsort([-sign * self.scores[name] for name in names], kind="stable")
        return [by_name[names[place]] for place in order]
