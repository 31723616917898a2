"""The day of a timestamp as a category, where test rows fall on the training rows' days.

Rows of one day share its weather, its staff and its news. A model that leant on that would fail on
other days, so the test rows decide whether it may.
"""

from dataclasses import replace

import numpy as np

from foldwise.columns.steps import DATE, date_step
from foldwise.contest.schema import Schema
from foldwise.contest.tables import JoinedRows
from foldwise.reading.spelling import numbered

_FEWEST_DAYS, _ROWS_A_DAY = 20, 5
_SHARED = 0.9  # of the test rows


def with_shared_dates(
    schema: Schema, train: JoinedRows, test: JoinedRows, notes: list[str]
) -> Schema:
    """A date with no time of day gains nothing, as its number already tells the day."""
    for name, made in schema.derivations.items():
        if made.step != "hour of day":
            continue
        ours, theirs = (rows.columns[made.places[0]] for rows in (train, test))
        days = sorted(set(date_step(ours, made)))
        if not _FEWEST_DAYS <= len(days) <= len(ours) / _ROWS_A_DAY:
            continue
        known = set(days)
        is_known = [day in known for day in date_step(theirs, made)]
        if np.average(is_known, weights=theirs.counts) >= _SHARED:
            name = numbered([*schema.derivations, f"{schema.source_of(name)}: {DATE}"])[-1]
            schema = schema.with_category(name, replace(made, step=DATE), days)
            notes.append(f"Test rows fall on the training rows' days, so {name!r} is a category")
    return schema
