"""Entries that predict a class which the answers lack, with no contest at hand to confirm it.

A class that no test row has is rare, so a sound entry gives it little. One that gives it much has
more likely misspelt a common class, and stays invalid.
"""

from dataclasses import replace

import numpy as np

from foldwise.contest.column import Column
from foldwise.contest.labels import is_numeral, label_key
from foldwise.contest.limits import LIMITS
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Sheet, listed
from foldwise.contest.text import Source, read_text_table
from foldwise.errors import InputError
from foldwise.leaderboard.check import Rules, Verdict

RARE = 0.1  # the most that such classes may have of an entry, unless that is under one row


def read_with_absent_classes(
    rules: Rules, entry: Source, name: str, encoding: str
) -> tuple[Verdict, np.ndarray] | None:
    """As `rules.read`, or None unless such classes were the entry's only error."""
    if rules.shape.kind == "probability" or rules.metric.name == "f1":  # two classes and no more
        return None
    widen = _with_more_labels if rules.shape.kind == "label" else _with_more_columns
    try:
        shape = widen(rules.shape, read_text_table(entry, encoding, name=name))
    except InputError:
        return None
    known = len(rules.shape.labels)
    if not known < len(shape.labels) <= LIMITS["classes"]:
        return None
    verdict, prediction = Rules(shape, rules.ids, rules.metric.name).read(
        entry, name, encoding, lenient=True
    )
    if prediction is None:
        return None
    is_label = prediction.ndim == 1
    totals = np.bincount(prediction) if is_label else prediction.sum(0)
    if totals[known:].sum() / totals.sum() > max(RARE, 1 / len(prediction)):
        return None
    verdict.warnings.append(
        f"{name}: predicts {listed(shape.labels[known:])}, which no row of the solution has, so "
        "that counts as wrong. Correct it unless it is a class of the contest."
    )
    return verdict, prediction


def _with_more_labels(shape: EntryShape, sheet: Sheet) -> EntryShape:
    """Blanks and fractions are no classes, and nor are words among numbers."""
    column = Column(sheet, sheet.reader.require(shape.columns[0], "the solution"))
    keys = set(map(label_key, shape.labels))
    is_whole = column.value_numbers == np.floor(column.value_numbers)
    is_word = np.isnan(column.value_numbers) & ~column.blank & (not all(map(is_numeral, keys)))
    plausible = column.values.filter(is_word | (is_whole & np.isfinite(column.value_numbers)))
    others = {label_key(value): value for value in plausible.to_pylist()}
    return replace(shape, labels=shape.labels + [others[key] for key in others if key not in keys])


def _with_more_columns(shape: EntryShape, sheet: Sheet) -> EntryShape:
    id_place, *places = (sheet.reader.require(name, "the solution") for name in shape.header)
    columns = [place for place in range(len(sheet.names)) if place != id_place]
    places += [place for place in columns if place not in places]
    return replace(
        shape,
        columns=[sheet.names[place] for place in columns],
        labels=[sheet.names[place] for place in places],
        column_classes=[places.index(place) for place in columns],
    )
