"""Extra rows: they train in every fold that they cannot give away, and are never scored."""

import numpy as np
import pandas as pd

from foldwise.columns.table import Table
from foldwise.dealing import Deck
from foldwise.training.folds import Split


def with_extra_rows(
    splits: list[Split], is_extra: np.ndarray, table: Table, deck: Deck
) -> list[Split]:
    """`splits` number the scored rows only. An extra row stays out of a fold if it repeats a
    validation row, shares a group with one, or is no earlier than they are.
    """
    scored, extra = np.flatnonzero(~is_extra), np.flatnonzero(is_extra)
    if not len(extra):
        return splits
    fingerprints = _fingerprints(table, extra)
    widened = []
    for split in splits:
        validation = scored[split.validation]
        leaks = np.isin(fingerprints[extra], fingerprints[validation])
        if deck.groups is not None:
            leaks |= np.isin(deck.groups[extra], deck.groups[validation])
        if deck.moments is not None:
            leaks |= deck.moments[extra] >= deck.moments[validation].min()
        widened.append(
            Split(np.union1d(scored[split.training], extra[~leaks]), validation, split.repeat)
        )
    return widened


def _fingerprints(table: Table, extra: np.ndarray) -> np.ndarray:
    """Equal for rows that agree in every column that the extra rows fill."""
    if not isinstance(table.numbers, np.ndarray):
        return table.numbers @ np.random.default_rng(0).random(table.numbers.shape[1])
    # Single precision, because a copy of a row may have been saved with fewer digits.
    with np.errstate(over="ignore"):
        numbers = [
            own.astype(np.float32) + 0 for own in table.numbers.T if not np.isnan(own[extra]).all()
        ]
    codes = [
        own
        for own, levels in zip(table.codes.T, table.columns.levels, strict=True)
        if any(code >= 0 and levels[code] for code in np.unique(own[extra]))
    ]
    columns = pd.DataFrame(dict(enumerate([np.zeros(len(table)), *numbers, *codes])))
    return pd.util.hash_pandas_object(columns, index=False).to_numpy()
