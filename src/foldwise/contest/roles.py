"""Which columns are not features: the target, the ids, and the one that decides the folds."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from foldwise.contest.column import Column
from foldwise.contest.ids import INDEX_KEYS, check_unique, id_places, looks_like_ids, read_ids
from foldwise.contest.kinds import holds_dates
from foldwise.contest.labels import Labels, read_labels
from foldwise.contest.levels import find_levels, look_up
from foldwise.contest.sample import class_columns
from foldwise.contest.sheet import Reader, Sheet, listed
from foldwise.errors import InputError
from foldwise.options import Settings

_TARGET_KEYS = ("target", "label", "labels", "class", "y", "outcome", "标签")


def usual_targets(reader: Reader) -> list[int]:
    """Columns with a target's usual name. Beside an x, y is a coordinate."""
    keys = set(_TARGET_KEYS) - ({"y"} if "x" in reader.keys else set())
    return [place for place, key in enumerate(reader.keys) if key in keys]


def find_target(sheet: Sheet, train_only: Collection[int], sample: Sheet | None) -> int:
    """`train_only` are the columns that the test file lacks, ids apart."""
    reader = sheet.reader
    if not reader.has_header:
        return len(sheet.names) - 1
    candidates = list(train_only or range(len(sheet.names)))
    if sample is not None and len(sample.names) == 2:
        if (place := reader.find(sample.names[1])) in candidates:
            return place
    elif sample is not None:
        fitting = [place for place in candidates if _has_classes(sheet, place, sample.names[1:])]
        candidates = fitting if fitting else candidates
        if len(fitting) == 1:
            return fitting[0]
    if len(train_only) == 1:
        return candidates[0]
    if len(usual := [place for place in usual_targets(reader) if place in candidates]) == 1:
        return usual[0]
    raise InputError(
        f"{reader.name}: cannot tell which column to predict among "
        f"{listed([sheet.names[place] for place in usual or candidates])}. Name it with --target, "
        "or give a file of labels with --labels."
    )


def _has_classes(sheet: Sheet, place: int, names: list[str]) -> bool:
    values = Column(sheet, place).values
    return 1 < len(values) <= 4 * len(names) and bool(class_columns(names, values.to_pylist()))


def find_id(sheet: Sheet, names: list[str], excluded: Collection[int | None]) -> int | None:
    """The first column called one of `names` or "id"; else one whose values are ids."""
    for name in [*names, "id"]:
        if (place := sheet.reader.find(name)) is not None and place not in excluded:
            return place
    places = [place for place in id_places(sheet.reader) if place not in excluded]
    places.sort(key=lambda place: sheet.reader.keys[place] in INDEX_KEYS)
    return next((place for place in places if looks_like_ids(sheet, place)), None)


def labels_from_file(
    sheet: Sheet, train: Sheet, id_place: int | None, target: str | None
) -> tuple[Labels, list[str]]:
    """A labels file's labels in the training rows' order, and the entry header that it suggests."""
    reader, name = sheet.reader, sheet.reader.name
    place = reader.find(target) if target else None
    if place is None and len(sheet.names) > 2:
        place = find_target(sheet, (), None)
    place = len(sheet.names) - 1 if place is None else place
    id_name = [] if id_place is None else [train.names[id_place]]
    own_id = None if len(sheet.names) == 1 else find_id(sheet, id_name, [place])
    if own_id is None and len(sheet.names) == 2:
        own_id = 1 - place
    labels = read_labels(Column(sheet, place))
    if own_id is not None and id_place is not None:
        ids, wanted = read_ids(sheet, own_id), train.text(id_place)
        check_unique(ids, reader)
        rows = pd.Index(ids, dtype=object).get_indexer(pd.Index(wanted, dtype=object))
        if (rows < 0).any():
            row = int((rows < 0).argmax())
            raise InputError(
                f"{train.where(row)}: the id {wanted[row]!r} has no label in {name}. "
                "The two files must have the same ids."
            )
        labels = Labels(labels.y[rows], labels.classes)
    if len(sheet) != len(train):
        raise InputError(
            f"{name}: has {len(sheet):,} labels for the {len(train):,} rows of "
            f"{train.reader.name}. The two files must have the same rows."
        )
    id_column = "" if own_id is None else sheet.names[own_id]
    return labels, [id_column, sheet.names[place]] if reader.has_header else ["", ""]


def split_key(sheet: Sheet, settings: Settings) -> tuple[int, np.ndarray] | None:
    """The column that decides the folds, and its rows' codes; for a time, in time order."""
    options = {
        "--group": settings.group,
        "--time": settings.time,
        "--fold-column": settings.fold_column,
    }
    for option, name in options.items():
        if name is None:
            continue
        column = Column(sheet, sheet.reader.require(name, option), settings.day_first)
        blank = column.blank if option == "--time" else np.asarray(column.values) == ""
        column.refuse(blank, f"is blank, but {option} needs a value in every row. Fill it in")
        if option == "--time":
            keys = (
                column.value_times.to_numpy()[column.rows]
                if holds_dates(column)
                else column.numbers()
            )
        elif option == "--fold-column" and not np.isnan(column.value_numbers).any():
            keys = column.numbers()
        else:
            keys = look_up(column.values, find_levels(column.values, column.counts)[0])[column.rows]
        return column.place, np.unique(keys, return_inverse=True)[1].astype(np.int64)
    return None
