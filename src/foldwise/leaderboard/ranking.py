"""Scores of many entries, ranked by Kaggle's rules, with the gaps that luck could explain."""

import hashlib
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.errors import InputError
from foldwise.leaderboard.entrants import Entrant
from foldwise.leaderboard.solution import Solution
from foldwise.tasks.uncertainty import Bootstrap, interval, within_noise

_REASONS_SHOWN = 3  # of an entrant whose many files are all invalid


@dataclass(frozen=True)
class Standing:
    """An entrant's line. Rank, interval and gaps go by the final score: Private, if there is one.

    `entry` is the file that counted, and `chosen_by` the rule that chose it among several.
    """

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
    entrant: str = ""
    chosen_by: str | None = None
    tied_with: list[str] = field(default_factory=list)
    identical_to: list[str] = field(default_factory=list)

    @property
    def final(self) -> float | None:
        return self.public if self.private is None else self.private


@dataclass(frozen=True)
class Leaderboard(Sequence[Standing]):
    """The standings, best first and invalid entries last. `divided` means Public and Private.

    `final_name` heads the score that ranks.
    """

    metric: str
    standings: list[Standing]
    baselines: dict[str, float]
    divided: bool
    notes: list[str]
    title: str
    higher_is_better: bool
    final_name: str

    def __getitem__(self, place: Any) -> Any:
        return self.standings[place]

    def __len__(self) -> int:
        return len(self.standings)

    @property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.standings if not standing.errors]

    def lines(self) -> list[tuple[float, Standing | str]]:
        """The ranked standings and the baselines' names, each with its score, best first."""
        waiting = sorted(self.baselines.items(), key=lambda item: -self._signed(item[1]))
        lines: list[tuple[float, Standing | str]] = []
        for standing in self.ranked:
            final = standing.final or 0.0
            while waiting and self._signed(waiting[0][1]) > self._signed(final):
                name, score = waiting.pop(0)
                lines.append((score, name))
            lines.append((final, standing))
        return lines + [(score, name) for name, score in waiting]

    def _signed(self, score: float) -> float:
        return score if self.higher_is_better else -score


class _Scored(NamedTuple):
    standing: Standing
    resampled: np.ndarray
    fingerprint: bytes  # of the answers, however the file orders and spells them


def rank(
    entrants: Iterable[Entrant], solution: Solution, encoding: str, seed: int
) -> list[Standing]:
    """Ties go to the entrant who comes first in `entrants`."""
    final = solution.final
    bootstrap = Bootstrap(solution.metric, solution.y[final], seed, solution.weight_of(final))
    valid, invalid = [], []
    for entrant in entrants:
        standing, answers = _counted_entry(entrant, solution, encoding)
        if answers is None:
            invalid.append(standing)
            continue
        resampled = bootstrap.scores(answers[final])
        low, high = (None if math.isnan(end) else end for end in interval(resampled))
        fingerprint = hashlib.sha256(answers.tobytes()).digest()
        valid.append(_Scored(replace(standing, low=low, high=high), resampled, fingerprint))
    return _placed(valid, solution) + invalid


def _counted_entry(
    entrant: Entrant, solution: Solution, encoding: str
) -> tuple[Standing, np.ndarray | None]:
    """Of several valid entries, the best on Public counts. Where the Public rows are also the
    final ones, that would let an entrant choose by the result, so the newest counts.
    """
    best: tuple[Standing, np.ndarray] | None = None
    refused, by_public = [], solution.has_both_parts
    for name, entry in entrant.entries:
        verdict, answers = solution.read(entry, name, encoding)
        standing = Standing(name, None, None, entrant=entrant.name, **vars(verdict))
        if answers is not None:
            standing = _with_scores(standing, answers, solution)
        if answers is None or standing.errors:
            refused.append(standing)
        elif best is None or (by_public and _is_better_on_public(standing, best[0], solution)):
            best = standing, answers
    if best is None:
        if len(refused) == 1:
            return refused[0], None
        errors = [standing.errors[0] for standing in refused[:_REASONS_SHOWN]] or [entrant.lack]
        return Standing(entrant.name, entrant=entrant.name, errors=errors), None
    if (count := len(entrant.entries) - len(refused)) > 1:
        rule = f"best on Public of {count}" if by_public else f"newest of {count}"
        return replace(best[0], chosen_by=rule), best[1]
    return best


def _with_scores(standing: Standing, answers: np.ndarray, solution: Solution) -> Standing:
    try:
        public, private = (solution.score(answers, rows) for rows in solution.parts)
    except InputError as error:  # a user's own metric may refuse one entry
        return replace(standing, errors=[f"{standing.entry}: {error}"])
    return replace(standing, public=public, private=private)


def _is_better_on_public(one: Standing, other: Standing, solution: Solution) -> bool:
    return _merit(one.public, solution) > _merit(other.public, solution)


def _merit(score: float | None, solution: Solution) -> float:
    """Higher is better. Equal scores can differ in their last digits, by the order of a sum."""
    return solution.metric.sign * float(f"{score or 0:.12g}")


def _placed(valid: list[_Scored], solution: Solution) -> list[Standing]:
    def best_first(merits: list[float]) -> list[int]:
        return sorted(range(len(valid)), key=lambda index: -merits[index])

    merits = [_merit(one.standing.final, solution) for one in valid]
    order = best_first(merits)
    by_public = best_first([_merit(one.standing.public, solution) for one in valid])
    public_places = np.argsort(by_public if solution.divided else order).tolist()
    names = [one.standing.entrant for one in valid]
    ties, twins = _sharing(merits, names), _sharing([one.fingerprint for one in valid], names)
    standings = []
    for place, index in enumerate(order):
        standing, resampled, _ = valid[index]
        best, above = valid[order[0]].resampled, valid[order[place - 1]].resampled
        standings.append(
            replace(
                standing,
                rank=place + 1,
                public_rank=public_places[index] + 1,
                change=None if solution.public_only else public_places[index] - place,
                within_noise_of_best=within_noise(resampled, best) if place else None,
                within_noise_of_above=within_noise(resampled, above) if place else None,
                tied_with=ties[index],
                identical_to=twins[index],
            )
        )
    return standings


def _sharing(keys: Sequence[Hashable], names: list[str]) -> list[list[str]]:
    """For each key, the names of the others that have it."""
    holders: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        holders.setdefault(key, []).append(index)
    return [[names[other] for other in holders[key] if other != i] for i, key in enumerate(keys)]
