"""Which of a folder's other tables can be joined, by what key, and what each gives."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.columns.kinds import features_of
from foldwise.columns.levels import look_up
from foldwise.contest.ids import id_like_places
from foldwise.contest.joins import Join, SideTable, Summary, row_keys, stem
from foldwise.contest.roles import Roles
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.formats import open_table
from foldwise.reading.matching import match_columns
from foldwise.reading.sources import File
from foldwise.reading.spelling import listed, numbered

_FEWEST_KEYS = 10  # for a level to get a column of its own
_MOST_LEVELS = 200
_ROWS_COMPARED = 20_000  # enough to know a copy of the target
_MOST_CELLS = 20_000_000  # rows times levels, at 8 bytes each


class _NotJoined(Exception):
    """Says why."""


def find_side_tables(
    files: list[File], roles: Roles, settings: Settings, notes: list[str]
) -> dict[File, SideTable]:
    sides, names = {}, list(roles.train.names)
    for file in files:
        try:
            side = _side_table(file, roles, settings, names)
        except (_NotJoined, InputError) as cause:
            notes.append(f"Not used: {file.name}, as {str(cause).rstrip('.')}")
            continue
        sides[file], summaries = side, side.join.summaries
        names += [summary.name for summary in summaries]
        verb = "Joined" if summaries[0].how == "value" else "Summarised"
        notes.append(
            f"{verb} {file.name} by {listed(side.join.keys)} ({len(summaries):,}): "
            f"{listed([summary.name for summary in summaries], 4)}"
        )
    return sides


def _side_table(source: File, roles: Roles, settings: Settings, taken: list[str]) -> SideTable:
    if roles.test is None or not roles.schema.header:
        raise _NotJoined("a join needs a test file, and headers")
    file = open_table(source, settings.encoding, True, settings.decimal)
    answers = [*roles.target.names, *(roles.train.names[place] for place in roles.target.places)]
    answers += roles.shape.columns if roles.shape.kind != "per-class" else []
    if found := file.places([*answers, "Usage"]):
        raise _NotJoined(
            f"it has the answers' column {file.names[min(found)]!r}; "
            "--extra adds labelled rows to training"
        )
    in_test = match_columns(roles.train.names, roles.test.file)
    in_side = match_columns(roles.train.names, file)
    shared = {place: own for place, own in in_side.items() if place in in_test and file.keys[own]}
    if not shared:
        raise _NotJoined("it shares no column with the training and test files")
    sheet = file.read_text()
    train = {place: roles.train.column(place) for place in shared}
    test_rows = roles.test.without_empty_rows()
    test = {place: test_rows.column(in_test[place]) for place in shared}
    key = _key(train, test, {at: sheet.column(own) for at, own in shared.items()}, roles.id_place)

    # Training's own columns are not joined again, and nor are those that the test file lacks.
    own_keys = row_keys([sheet.column(shared[place]) for place in key])
    is_single = own_keys.dropna().is_unique
    skipped = {
        own for place, own in in_side.items() if is_single or place in key or place not in shared
    }
    skipped |= set(id_like_places(sheet, skipped))  # they show the file's order
    columns = [sheet.column(place) for place in range(len(sheet.names)) if place not in skipped]
    of_train, of_test = (own_keys.isin(row_keys([own[at] for at in key])) for own in (train, test))
    columns = [column for column in columns if not _is_withheld(column, of_train, of_test)]
    keys = [file.names[shared[place]] for place in key]
    if is_single:
        summaries = [Summary(column.name, "value", column.name) for column in columns]
    else:
        most = min(_MOST_LEVELS, _MOST_CELLS // (len(roles.train) + len(roles.test)))
        summaries = [Summary(f"{stem(source.name)}: rows", "rows", keys[0])]
        summaries += _summaries(columns, own_keys.factorize()[0], most, settings.day_first)
    if not summaries:
        raise _NotJoined("it adds no column that the test rows have too")
    unique = numbered([*taken, *(summary.name for summary in summaries)])[len(taken) :]
    summaries = [replace(one, name=name) for one, name in zip(summaries, unique, strict=True)]
    side = SideTable(Join(source.name, keys, key, summaries), sheet)
    joined = side.columns_for([train[place] for place in key])
    for target in roles.target.y.reshape(len(roles.train), -1).T:
        for column in joined:
            if _gives_away(column, target):
                raise _NotJoined(f"its column {column.name!r} is the target under another name")
    return side


def _key(
    train: Mapping[int, Column],
    test: Mapping[int, Column],
    side: Mapping[int, Column],
    id_place: int | None,
) -> list[int]:
    """The places of the id; else of all shared columns; else of the one with the most values."""
    if id_place is not None and id_place in side:
        if pd.Index(test[id_place].values[:100]).isin(train[id_place].values).mean() > 0.5:
            raise _NotJoined("training and test rows have the same ids")
        choices = [[id_place]]
    else:
        whole = [at for at in side if not train[at].is_fraction.any()]
        whole.sort(key=lambda place: -len(side[place].values))
        choices = [sorted(whole), whole[:1]] if whole else []
    cause = "no column that it shares can be a key"
    # A copy of the test rows, answers and all, shows itself only on all the columns that it shares.
    for key in choices if id_place in side or sorted(side) in choices else [sorted(side), *choices]:
        known = row_keys([side[place] for place in key]).dropna()
        in_train, in_test = (
            row_keys([own[place] for place in key]).isin(known).mean() for own in (train, test)
        )
        least, most = sorted([in_train, in_test])
        if least > most / 2:
            if key in choices:
                return _shortened(key, side)
            continue
        cause = f"it covers {in_train:.0%} of the training rows and {in_test:.0%} of the test rows"
        if most > 0.5:
            break
    raise _NotJoined(cause)


def _shortened(key: list[int], side: Mapping[int, Column]) -> list[int]:
    """Without the columns that the others settle, as a date settles whether it is a holiday."""
    size = row_keys([side[place] for place in key]).nunique()
    for place in sorted(key, key=lambda place: len(side[place].values)):
        others = [other for other in key if other != place]
        if others and row_keys([side[other] for other in others]).nunique() == size:
            key = others
    return key


def _summaries(
    columns: list[Column], groups: np.ndarray, most_levels: int, day_first: bool | None
) -> Iterator[Summary]:
    """Statistics of numbers and dates; for categories, a column for each common level."""
    kinds = [(column, features_of(column, None, day_first)) for column in columns]
    amounts = [(column, own[0]) for column, own in kinds if own and own[0].step == "number"]
    for column, features in kinds:
        name = column.name
        if not features:
            continue
        first = features[0]
        if first.step in ("number", "time"):
            for how in ("sum", "mean", "min", "max")[first.step == "time" :]:
                yield Summary(f"{name}: {how}", how, name, first.step, **vars(first.notation))
        elif first.step in ("text", "code") and first.levels:
            yield Summary(f"{name}: distinct", "distinct", name)
            yield Summary(f"{name}: commonest", "commonest", name)
            for level in _common_levels(column, first.levels, groups)[:most_levels]:
                if len(amounts) == 1:  # such as a volume for each kind of event
                    amount, notation = amounts[0][0].name, vars(amounts[0][1].notation)
                    title = f"{name} = {level}: {amount}"
                    yield Summary(title, "total", name, level=level, amount=amount, **notation)
                else:
                    yield Summary(f"{name} = {level}", "count", name, level=level)


def _common_levels(column: Column, levels: list[str], groups: np.ndarray) -> list[str]:
    """The levels that enough keys have, the commonest first."""
    codes = look_up(column.values, levels)[column.rows]
    pairs = np.unique((groups * len(levels) + codes)[(groups >= 0) & (codes >= 0)])
    keys = np.bincount(pairs % len(levels), minlength=len(levels))
    return [levels[code] for code in np.argsort(-keys, kind="stable") if keys[code] >= _FEWEST_KEYS]


def _is_withheld(column: Column, of_train: np.ndarray, of_test: np.ndarray) -> bool:
    """Whether the test keys' rows hold only a blank or a filler, as they would for an outcome."""
    in_test = np.unique(column.rows[of_test])
    if len(in_test) > 1:
        return False
    chance = np.mean(column.rows[of_train] == in_test[0])
    return bool(chance ** of_test.sum() < 0.001)


def _gives_away(column: Column, target: np.ndarray) -> bool:
    """Whether the column and the target each settle the other, in all rows or the filled ones."""
    filled = np.flatnonzero(column.cells.notna() & (column.cells != ""))
    choices = [np.arange(len(target))]
    if 30 <= len(filled) < len(target):  # fewer may agree by chance
        choices.append(filled)
    for rows in choices:
        rows = rows[:: len(rows) // _ROWS_COMPARED + 1]
        own, (codes, values) = column.take(rows), pd.factorize(target[rows])
        if not 1 < len(values) == len(own.values):
            continue
        if len(values) > len(rows) / 2:  # any two columns without repeats settle each other
            if np.allclose(own.value_numbers[own.rows], target[rows]):
                return True
        elif len(np.unique(codes * len(values) + own.rows)) == len(values):
            return True
    return False
