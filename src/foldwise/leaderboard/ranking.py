"""Scores of many entries, ranked by Kaggle's rules, with the gaps that luck could explain."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.contest.text import Source
from foldwise.leaderboard.solution import Solution
from foldwise.validation.uncertainty import Bootstrap, interval, within_noise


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
    name: str
    public: float
    final: float
    resampled: np.ndarray
    warnings: list[str]


def rank(
    entries: Sequence[tuple[str, Source]], solution: Solution, encoding: str, seed: int
) -> list[Standing]:
    """Ties go to the entry that comes first in `entries`."""
    metric, y = solution.rules.metric, solution.y
    final = solution.private if len(solution.private) else solution.public
    bootstrap, public_y = Bootstrap(metric, y[final], seed), y[solution.public]

    def judge(named: tuple[str, Source]) -> _Scored | Standing:
        name, entry = named
        verdict, prediction = solution.read(entry, name, encoding)
        if prediction is None:
            return Standing(name, errors=verdict.errors, warnings=verdict.warnings)
        public = metric(public_y, prediction[solution.public])
        return _Scored(name, public, *bootstrap.scores(prediction[final]), verdict.warnings)

    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        judged = list(pool.map(judge, entries))
    valid = [entry for entry in judged if isinstance(entry, _Scored)]

    sign = -1 if metric.higher_is_better else 1
    order = np.argsort([sign * entry.final for entry in valid], kind="stable")
    public_places = np.argsort([sign * entry.public for entry in valid], kind="stable").argsort()
    standings = []
    for place, index in enumerate(order):
        entry, best, above = valid[index], valid[order[0]], valid[order[place - 1]]
        low, high = interval(entry.resampled)
        public_place = int(public_places[index]) if len(solution.public) else place
        standings.append(
            Standing(
                entry.name,
                public=entry.public if len(solution.public) else None,
                private=entry.final if len(solution.private) else None,
                rank=place + 1,
                public_rank=public_place + 1,
                change=public_place - place,
                low=low,
                high=high,
                within_noise_of_best=within_noise(entry.resampled, best.resampled)
                if place
                else None,
                within_noise_of_above=within_noise(entry.resampled, above.resampled)
                if place
                else None,
                warnings=entry.warnings,
            )
        )
    return standings + [entry for entry in judged if isinstance(entry, Standing)]
