"""Which rows each fold trains on and is scored on."""

from dataclasses import dataclass

import numpy as np

from foldwise.errors import InputError
from foldwise.options import Settings

MAX_FOLDS = 1000


@dataclass(frozen=True, eq=False)
class Split:
    training: np.ndarray
    validation: np.ndarray
    repeat: int = 0


def make_splits(y: np.ndarray, settings: Settings, key: np.ndarray | None = None) -> list[Split]:
    """`key` holds the codes of the group, time or fold column, if the settings name one."""
    if settings.repeats > 1 and (settings.time or settings.fold_column):
        raise InputError("--repeats redraws random folds; --time and --fold-column have none.")
    if settings.holdout and settings.fold_column:
        raise InputError("--holdout and --fold-column each set the split. Give one of them.")
    if key is not None:
        key = np.unique(key, return_inverse=True)[1]
    if key is not None and settings.time:
        return _in_time_order(key, settings)
    if key is not None and settings.fold_column:
        if not 2 <= key.max() + 1 <= MAX_FOLDS:
            raise InputError(
                f"The fold column {settings.fold_column!r} has {key.max() + 1} different values; "
                f"it needs 2 to {MAX_FOLDS}. To keep rows together, use --group."
            )
        return _splits_of(key, 0)
    return [
        split
        for repeat in range(settings.repeats)
        for split in _drawn(
            y, key, settings, np.random.default_rng([settings.seed, repeat]), repeat
        )
    ]


def holdout_rows(
    y: np.ndarray, share: float, seed: int | np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The kept rows and the held rows, with every class split in the same proportion."""
    place = _places_by_class(y, np.random.default_rng(seed))
    held = np.floor((place + 1) * share) > np.floor(place * share)
    return np.flatnonzero(~held), np.flatnonzero(held)


def _drawn(
    y: np.ndarray,
    group: np.ndarray | None,
    settings: Settings,
    rng: np.random.Generator,
    repeat: int,
) -> list[Split]:
    units, unit = (len(y), "rows") if group is None else (group.max() + 1, "groups")
    if settings.holdout:
        if group is None:
            kept, held = holdout_rows(y, settings.holdout, rng)
        else:
            chosen = np.isin(group, holdout_rows(np.zeros(units), settings.holdout, rng)[1])
            kept, held = np.flatnonzero(~chosen), np.flatnonzero(chosen)
        if not len(held):
            raise InputError(f"--holdout {settings.holdout} of {units} {unit} is none. Raise it.")
        return [Split(kept, held, repeat)]
    if units < settings.folds:
        raise InputError(
            f"{units} training {unit} cannot fill {settings.folds} folds. Lower --folds."
        )
    if group is None:
        return _splits_of(_places_by_class(y, rng) % settings.folds, repeat)
    return _splits_of(_folds_of_groups(y, group, settings.folds, rng)[group], repeat)


def _places_by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's place when the classes are shuffled and laid one after another."""
    place = np.empty(len(y), dtype=np.intp)
    place[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y))
    return place


def _folds_of_groups(
    y: np.ndarray, group: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Large groups first, each to the fold with the least of its classes so far."""
    sizes = np.bincount(group)
    members = np.split(y[np.argsort(group, kind="stable")], np.cumsum(sizes)[:-1])
    weight = 1 / np.maximum(np.bincount(y), 1)
    filled = np.zeros((folds, len(weight)))
    fold = np.empty(len(sizes), dtype=np.intp)
    # The jitter lets another seed draw other folds.
    for turn, index in enumerate(np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)))):
        shares = np.bincount(members[index], minlength=len(weight)) * weight
        fold[index] = turn if turn < folds else np.argmin(filled @ shares)
        filled[fold[index]] += shares
    return fold


def _in_time_order(moment: np.ndarray, settings: Settings) -> list[Split]:
    """Each fold trains on all that came before it. Rows of one moment are never parted."""
    counts = np.bincount(moment)
    elapsed = (np.cumsum(counts) - counts / 2) / len(moment)
    folds = 1 if settings.holdout else settings.folds
    period: np.ndarray = (
        elapsed > 1 - settings.holdout if settings.holdout else elapsed * (folds + 1) // 1
    )
    if len(np.unique(period)) <= folds:
        if len(counts) <= folds:
            raise InputError(
                f"The time column {settings.time!r} has {len(counts)} different values, and "
                f"{folds} folds need {folds + 1}. Lower --folds."
            )
        # A few crowded moments: share out the moments instead of the rows.
        order = np.arange(len(counts))
        period = order == order[-1] if settings.holdout else order * (folds + 1) // len(counts)
    period = period.astype(int)[moment]
    return [
        Split(np.flatnonzero(period < index), np.flatnonzero(period == index))
        for index in range(1, folds + 1)
    ]


def _splits_of(fold: np.ndarray, repeat: int) -> list[Split]:
    return [
        Split(np.flatnonzero(fold != index), np.flatnonzero(fold == index), repeat)
        for index in range(fold.max() + 1)
    ]
