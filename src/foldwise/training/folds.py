"""Which rows each fold trains on and is scored on."""

from dataclasses import dataclass

import numpy as np

from foldwise.dealing import Deck
from foldwise.errors import InputError
from foldwise.options import Settings

MAX_FOLDS = 1000


@dataclass(frozen=True, eq=False)
class Split:
    training: np.ndarray
    validation: np.ndarray
    repeat: int = 0


def make_deck(strata: np.ndarray, settings: Settings, key: np.ndarray | None = None) -> Deck:
    """`key` ranks the values of the group, time or fold column; -1 is a row that has none."""
    if key is not None and settings.time:
        return Deck(strata, moments=key + 1)
    if key is not None and settings.group:
        return Deck(strata, groups=np.where(key < 0, key.max() + 1 + np.arange(len(key)), key))
    return Deck(strata)


def make_splits(deck: Deck, settings: Settings, given: np.ndarray | None = None) -> list[Split]:
    """`given` holds each row's value in the fold column, if the settings name one."""
    if settings.repeats > 1 and (settings.time or settings.fold_column):
        raise InputError("--repeats redraws random folds; --time and --fold-column have none.")
    if settings.holdout and settings.fold_column:
        raise InputError("--holdout and --fold-column each set the split. Give one of them.")
    if given is not None and settings.fold_column:
        names, fold = np.unique(given, return_inverse=True)
        if not 2 <= len(names) <= MAX_FOLDS:
            raise InputError(
                f"The fold column {settings.fold_column!r} has {len(names)} different values; "
                f"it needs 2 to {MAX_FOLDS}. To keep rows together, use --group."
            )
        return _splits_of(fold, 0)
    _check_size(deck, settings)
    return [split for repeat in range(settings.repeats) for split in _drawn(deck, settings, repeat)]


def check_weights(splits: list[Split], weight: np.ndarray | None) -> None:
    for number, split in enumerate(splits, 1):
        if weight is not None and not (
            weight[split.training].any() and weight[split.validation].any()
        ):
            raise InputError(
                f"--weight is 0 for all the rows that fold {number} trains on or is scored on. "
                "Remove those rows, or choose other folds."
            )


def _drawn(deck: Deck, settings: Settings, repeat: int) -> list[Split]:
    rng = np.random.default_rng([settings.seed, repeat])
    if settings.holdout:
        held = deck.hold_out(settings.holdout, rng)
        if not held.any():
            raise InputError(
                f"--holdout {settings.holdout} of {_units(deck)[1]} is none. Raise it."
            )
        return [Split(np.flatnonzero(~held), np.flatnonzero(held), repeat)]
    if deck.moments is None:
        return _splits_of(deck.deal(settings.folds, rng), repeat)
    age = deck.deal(settings.folds + 1, rng)  # each fold trains on all that came before it
    return [
        Split(np.flatnonzero(age > period), np.flatnonzero(age == period))
        for period in reversed(range(settings.folds))
    ]


def _check_size(deck: Deck, settings: Settings) -> None:
    folds = 1 if settings.holdout else settings.folds
    if deck.moments is not None and (moments := len(np.unique(deck.moments))) <= folds:
        raise InputError(
            f"The time column {settings.time!r} has {moments} different values, and "
            f"{folds} folds need {folds + 1}. Lower --folds."
        )
    count, words = _units(deck)
    if count < folds:
        raise InputError(f"{words} cannot fill {folds} folds. Lower --folds.")


def _units(deck: Deck) -> tuple[int, str]:
    count = len(deck) if deck.groups is None else len(np.unique(deck.groups))
    return count, f"{count} training {'rows' if deck.groups is None else 'groups'}"


def _splits_of(fold: np.ndarray, repeat: int) -> list[Split]:
    return [
        Split(np.flatnonzero(fold != index), np.flatnonzero(fold == index), repeat)
        for index in range(fold.max() + 1)
    ]
