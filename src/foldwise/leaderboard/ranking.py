"""Scores of many entries, ranked by Kaggle's rules, with the gaps that luck could explain."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.contest.text import Source
from foldwise.contest.threads import run_all
from foldwise.leaderboard.solution import Solution
from foldwise.tasks.uncertainty import Bootstrap, interval, within_noise

Named = Sequence[tuple[str, Source]]
_BATCH = 16  # entries that share one product with the resamples


@dataclass(frozen=True)
class Standing:
    """One entry's line. Rank, interval and gaps go by the final score: Private, if there is one."""

    entry: str
    public: float | None = None
    private: float | None = None
    rank: int | None = None
    public_rank: int | None = None
    change: int | None = None  # places gained from Public to Private
    low: float | None = None
    high: float | None = None
    within_noise_of_best: bool | None = None
    within_noise_of_above: bool | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def final(self) -> float | None:
        return self.public if self.private is None else self.private


@dataclass(frozen=True)
class Leaderboard(Sequence[Standing]):
    """The standings, best first and invalid entries last. `divided` means Public and Private."""

    metric: str
    standings: list[Standing]
    baselines: dict[str, float]
    divided: bool
    notes: list[str]

    def __getitem__(self, place: Any) -> Any:
        return self.standings[place]

    def __len__(self) -> int:
        return len(self.standings)


class _Scored(NamedTuple):
    standing: Standing
    resampled: np.ndarray


def rank(entries: Named, solution: Solution, encoding: str, seed: int) -> list[Standing]:
    """Ties go to the entry that comes first in `entries`."""
    metric = solution.rules.metric
    bootstrap = Bootstrap(metric, solution.y[solution.final], seed)
    batches = [entries[start : start + _BATCH] for start in range(0, len(entries), _BATCH)]
    # Batches share the cores, so BLAS must not. Telling it takes as long as scoring an entry.
    with threadpool_limits(1) if len(batches) > 1 else nullcontext():
        judged = run_all(partial(_judge, one, solution, encoding, bootstrap) for one in batches)
    valid = [entry for scored, _ in judged for entry in scored]

    def best_first(scores: list[float | None]) -> np.ndarray:
        sign = -1 if metric.higher_is_better else 1
        return np.argsort(sign * np.array(scores, float), kind="stable")

    order = best_first([entry.standing.final for entry in valid])
    by_public = best_first([entry.standing.public for entry in valid])
    public_places = (by_public if solution.divided else order).argsort().tolist()
    standings = []
    for place, index in enumerate(order):
        standing, resampled = valid[index]
        best, above = valid[order[0]].resampled, valid[order[place - 1]].resampled
        standings.append(
            replace(
                standing,
                rank=place + 1,
                public_rank=public_places[index] + 1,
                change=public_places[index] - place,
                within_noise_of_best=within_noise(resampled, best) if place else None,
                within_noise_of_above=within_noise(resampled, above) if place else None,
            )
        )
    return standings + [standing for _, invalid in judged for standing in invalid]


def _judge(
    entries: Named, solution: Solution, encoding: str, bootstrap: Bootstrap
) -> tuple[list[_Scored], list[Standing]]:
    """The valid entries with their scores, and the invalid ones."""
    metric, public_y = solution.rules.metric, solution.y[solution.public]
    valid, invalid, tallies = [], [], []
    for name, entry in entries:
        verdict, prediction = solution.read(entry, name, encoding)
        if prediction is None:
            invalid.append(Standing(name, errors=verdict.errors, warnings=verdict.warnings))
            continue
        public = metric(public_y, prediction[solution.public]) if len(public_y) else None
        valid.append(Standing(name, public, warnings=verdict.warnings))
        tallies.append(bootstrap.tally(prediction[solution.final]))
    scored = []
    for standing, (final, resampled) in zip(valid, bootstrap.scores(tallies), strict=True):
        low, high = interval(resampled)
        private = final if len(solution.private) else None
        scored.append(_Scored(replace(standing, private=private, low=low, high=high), resampled))
    return scored, invalid
