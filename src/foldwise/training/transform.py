"""The user's own features: a function of a DataFrame, or an object with fit and transform.

A fresh copy is fitted on each fold's training rows, and meets the validation rows only later,
apart and without their labels, just as it will meet the test rows.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.columns import frames
from foldwise.columns.table import Table
from foldwise.errors import InputError, RunError
from foldwise.options import Settings
from foldwise.own_code import import_object


@dataclass(frozen=True)
class FittedTransform:
    """`schema` says how the columns that `step` gives are typed."""

    step: Any
    schema: Any

    def table(self, frame: pd.DataFrame) -> Table:
        with _blamed():
            changed = getattr(self.step, "transform", self.step)(_copy_of(frame))
        return frames.table_of(self.schema, _checked(changed, frame))


def load_transform(given: Any) -> Any:
    step = import_object(given, "--transform") if isinstance(given, str) else given
    if isinstance(step, type):
        with _blamed():
            step = step()
    if not (hasattr(step, "transform") or callable(step)):
        raise InputError(f"--transform {given} must be a function, or have fit and transform.")
    return step


def fit_transform(
    template: Any, frame: pd.DataFrame, y: pd.Series | pd.DataFrame, settings: Settings
) -> tuple[FittedTransform, Table]:
    """Return the fitted transform and the table of these training rows."""
    step = copy.deepcopy(template)
    with _blamed():
        if hasattr(step, "fit_transform"):  # a target encoder cross-fits only here
            changed = step.fit_transform(_copy_of(frame), y)
        else:
            if hasattr(step, "fit"):
                step.fit(_copy_of(frame), y)
            changed = getattr(step, "transform", step)(_copy_of(frame))
    changed = _checked(changed, frame)
    schema = frames.schema_of(changed, settings)
    return FittedTransform(step, schema), frames.table_of(schema, changed)


def _copy_of(frame: pd.DataFrame) -> pd.DataFrame:
    """Users' code often changes its argument."""
    return frame.reset_index(drop=True).copy()


def _checked(changed: Any, frame: pd.DataFrame) -> pd.DataFrame:
    if isinstance(changed, np.ndarray) and changed.ndim == 2:
        changed = pd.DataFrame(changed).infer_objects()
    if not isinstance(changed, pd.DataFrame):
        raise InputError(f"--transform must return a DataFrame, not {type(changed).__name__}.")
    if len(changed) != len(frame):
        raise InputError(
            f"--transform turned {len(frame):,} rows into {len(changed):,}. Keep every row."
        )
    if set(changed.index) == set(range(len(frame))):  # a sort is undone
        changed = changed.sort_index()
    if _is_reordered(changed, frame):
        raise InputError(
            "--transform changed the order of the rows and lost their index. "
            "Keep the order: sort without reset_index, and merge with how='left'."
        )
    return changed.reset_index(drop=True).rename(columns=str)


def _is_reordered(changed: pd.DataFrame, frame: pd.DataFrame) -> bool:
    """Whether the columns that it left alone hold the same rows, but in another order."""

    def hashes(table: pd.DataFrame, name: Any) -> np.ndarray:
        return pd.util.hash_pandas_object(table[name], index=False).to_numpy()

    pairs = [(hashes(changed, name), hashes(frame, name)) for name in frame if name in changed]
    moved = [(new != old).any() for new, old in pairs if (np.sort(new) == np.sort(old)).all()]
    return sum(moved) > len(moved) / 2


@contextmanager
def _blamed() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the user's code may raise anything
        raise RunError(f"--transform failed: {type(error).__name__}: {error}") from error
