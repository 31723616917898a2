"""Extra rows, which train in every fold and are never scored: original data, or pseudo-labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.contest import ids
from foldwise.contest.joins import SideTable, joined_columns
from foldwise.contest.roles import Roles, open_source
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.formats import Source
from foldwise.reading.labels import match_labels, read_amounts
from foldwise.reading.matching import match_columns
from foldwise.reading.sheet import Sheet
from foldwise.reading.spelling import listed


@dataclass(frozen=True)
class ExtraRows:
    """`columns` are keyed by training's places; one that the file lacks is all blank."""

    sheet: Sheet
    columns: dict[int, Column]
    y: np.ndarray
    ids: np.ndarray


def read_extra(
    source: Source,
    roles: Roles,
    sides: list[SideTable],
    test_ids: np.ndarray | None,
    settings: Settings,
    notes: list[str],
) -> ExtraRows:
    file, names = open_source(source, "extra", settings), roles.train.names
    matched = match_columns(names, file, roles.schema.header)
    sheet = file.read_text()
    missing = [names[place] for place in roles.features if place not in matched]
    if missing and len(missing) == len(roles.features):
        raise InputError(
            f"{file.name}: has none of the features of {roles.train.file.name}. "
            "Extra rows need their features beside their labels."
        )
    notes.append(f"Extra rows: {len(sheet):,}, never scored")
    if missing:
        notes.append(f"Blank in the extra rows, which lack them: {listed(missing)}")
    blank = replace(sheet.column(0), cells=pd.Series(np.full(len(sheet), np.nan)))
    columns = {
        place: sheet.column(matched[place]) if place in matched else replace(blank, name=name)
        for place, name in enumerate(names)
    }
    keys, row_ids = dict(columns), ids.counted_ids(0, len(sheet))
    if roles.id_place is not None and roles.id_place in matched:
        row_ids = columns[roles.id_place].text
        if test_ids is None or ids.only_in(row_ids, test_ids):
            keys[roles.id_place] = blank  # these ids are another data set's, and join nothing
    columns |= joined_columns(sides, keys, len(names))
    return ExtraRows(sheet, columns, _targets(sheet, matched, roles), row_ids)


def _targets(sheet: Sheet, matched: dict[int, int], roles: Roles) -> np.ndarray:
    """Each target's column is called as in training, the labels file or the entry."""
    target, found = roles.target, []
    for number, name in enumerate(target.names):
        entry_names = roles.shape.columns[number:] if roles.shape.kind != "per-class" else []
        places = [*map(sheet.file.find, [name, *entry_names[:1]])]
        places += map(matched.get, target.places[number : number + 1])
        place = next((place for place in places if place is not None), None)
        if place is None:
            raise InputError(f"{sheet.file.name}: lacks the target {name!r}. Add it.")
        column = sheet.column(place)
        if not target.classes:
            found.append(read_amounts(column))
            continue
        spellings = [target.spellings[number], target.classes, roles.shape.labels]
        ways = [match_labels(classes, column.values) for classes in spellings]
        codes = min(ways, key=lambda codes: np.count_nonzero(codes < 0))
        column.refuse(
            codes < 0,
            f"is not one of the training labels {listed(target.classes)}. "
            "Correct it or remove the row",
        )
        found.append(codes[column.rows])
    return np.column_stack(found).reshape(len(sheet), *target.y.shape[1:])
