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
    """Equal for rows that agree in every column that varies among the extra rows.

    Any other column could disguise a copy: one that their file lacks, or a join that missed them.
    """
    if not isinstance(table.numbers, np.ndarray):
        return table.numbers @ np.random.default_rng(0).random(table.numbers.shape[1])
    # Single precision, because a copy may have been saved with fewer digits. Adding 0 ends -0.
    with np.errstate(over="ignore"):
        numbers = table.numbers.astype(np.float32) + 0
    varying = [own for own in (*numbers.T, *table.codes.T) if len(pd.unique(own[extra])) > 1]
    columns = pd.DataFrame(dict(enumerate([np.zeros(len(table)), *varying])))
    return pd.util.hash_pandas_object(columns, index=False).to_numpy()
