"""Dealing rows into parts, for folds and for every split that a model makes of its own rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Deck:
    """What a fair deal must know of each row. All arrays are (rows,) integers from 0.

    Every part gets its share of each of the `strata`. Rows that share one of the `groups` stay
    together. With `moments`, the rows' ranks in time, a part is a period instead.
    """

    strata: np.ndarray
    groups: np.ndarray | None = None
    moments: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: np.ndarray | slice) -> Self:
        groups, moments = (
            None if one is None else one[rows] for one in (self.groups, self.moments)
        )
        return type(self)(self.strata[rows], groups, moments)

    def deal(self, parts: int, rng: np.random.Generator) -> np.ndarray:
        """Each row's part. Of periods, part 0 is the latest. A part is empty only if there are
        fewer rows, groups or moments than parts.
        """
        if self.moments is not None:
            return _periods(self.moments, parts)
        if self.groups is not None:
            return _deal_groups(self.strata, self.groups, parts, rng)
        return _places(self.strata, rng) % parts

    def hold_out(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """A mask of about `share` of the rows: of each stratum, of the groups, or the latest."""
        if self.moments is not None:
            return (_time_left(self.moments) < share) & (self.moments > self.moments.min()) | (
                self.moments == self.moments.max()
            )
        if self.groups is not None:
            names, group = np.unique(self.groups, return_inverse=True)
            return Deck(np.zeros(len(names), np.intp)).hold_out(share, rng)[group]
        place = _places(self.strata, rng)
        return np.floor((place + 1) * share) > np.floor(place * share)


def strata_of_amounts(values: np.ndarray, strata: int = 10) -> np.ndarray:
    """Deciles, so that every part gets its share of the low and the high values."""
    edges = np.quantile(values, np.arange(1, strata) / strata) if len(values) else values
    return np.searchsorted(edges, values)


def _places(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's place when the strata are shuffled and laid one after another."""
    place = np.empty(len(strata), dtype=np.intp)
    place[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata))
    return place


def _deal_groups(
    strata: np.ndarray, groups: np.ndarray, parts: int, rng: np.random.Generator
) -> np.ndarray:
    """Large groups first, each to the part with the least of its strata so far."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = np.split(strata[np.argsort(group, kind="stable")], np.cumsum(sizes)[:-1])
    weight = 1 / np.maximum(np.bincount(strata), 1)
    filled = np.zeros((parts, len(weight)))
    part = np.empty(len(sizes), dtype=np.intp)
    # The jitter lets another seed draw other parts.
    for turn, index in enumerate(np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)))):
        shares = np.bincount(members[index], minlength=len(weight)) * weight
        part[index] = turn if turn < parts else np.argmin(filled @ shares)
        filled[part[index]] += shares
    return part[group]


def _time_left(moments: np.ndarray) -> np.ndarray:
    """The share of the rows that are later than each row, counting half of its own moment."""
    counts = np.bincount(moments)
    return (1 - (np.cumsum(counts) - counts / 2) / len(moments))[moments]


def _periods(moments: np.ndarray, parts: int) -> np.ndarray:
    """About equal numbers of rows. Rows of one moment are never parted."""
    period = (_time_left(moments) * parts).astype(np.intp)
    if len(np.unique(period)) == parts:
        return period
    # A few crowded moments: share out the moments instead of the rows.
    names, age = np.unique(-moments, return_inverse=True)
    return age * parts // max(len(names), parts)
