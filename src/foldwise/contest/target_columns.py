"""Finding the targets: among the training file's columns, or in a file of their own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.contest.ids import INDEX_KEYS, check_unique, find_id, read_ids
from foldwise.contest.sample_entry import SampleEntry
from foldwise.contest.shape import class_columns
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.delimited import DelimitedFile
from foldwise.reading.formats import Source, read_text_table
from foldwise.reading.labels import label_key
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.spelling import listed

_USUAL_KEYS = {"target", "label", "labels", "class", "y", "outcome", "标签"}


def usual_places(file: TableFile) -> list[int]:
    """Columns with a target's usual name. Beside an x, y is a coordinate."""
    keys = _USUAL_KEYS - ({"y"} if "x" in file.keys else set())
    return [place for place, key in enumerate(file.keys) if key in keys]


def find_targets(
    sheet: Sheet, named: tuple[str, ...], train_only: list[int], sample: SampleEntry | None
) -> list[int]:
    """The targets' places, in the sample's order. `train_only` are those that test rows lack."""
    file = sheet.file
    wanted = [] if sample is None else [file.find(name) for name in sample.names]
    if named:
        places = list(dict.fromkeys(file.require(name, "--target") for name in named))
        return sorted(places, key=wanted.index) if set(places) == set(wanted) else places
    if not file.has_header:
        last = len(sheet.names) - 1
        if last > 1 and _only_first_is_words(sheet):
            raise _unclear(file, [0, last])
        return [last]
    train_only = [place for place in train_only if file.keys[place] not in INDEX_KEYS]
    candidates = train_only or list(range(len(sheet.names)))
    found = [place for place in wanted if place is not None]
    if found and len(found) == len(wanted) and set(found) <= set(candidates):
        return found
    if len(found) == len(wanted) == 1:  # the sample and the test file disagree
        raise _unclear(file, found + train_only)
    usual = [place for place in usual_places(file) if place in candidates]
    by_classes = []
    if sample is not None and len(sample.names) > 1:
        by_classes = [at for at in candidates if _has_classes(sheet.column(at), sample.names)]
    for places in (by_classes, train_only, usual):
        if len(places) == 1:
            return places
    raise _unclear(file, usual or candidates)


def _only_first_is_words(sheet: Sheet) -> bool:
    """In a file with no header, that is where some data sets keep their labels."""
    first, *others = map(sheet.column, range(len(sheet.names)))
    if any(column.is_text and np.isnan(column.value_numbers).all() for column in others):
        return False
    return len(first.values) <= len(sheet) / 2 and bool(np.isnan(first.value_numbers).all())


def _has_classes(column: Column, names: list[str]) -> bool:
    values = column.values
    if not 1 < len(values) <= 4 * len(names):
        return False
    return bool(class_columns(names, list({label_key(one): one for one in values}.values())))


def _unclear(file: TableFile, places: list[int]) -> InputError:
    return InputError(
        f"{file.name}: cannot tell which column to predict among "
        f"{listed([file.names[place] for place in places])}. Name it with --target, "
        "or give a file of labels with --labels."
    )


@dataclass(frozen=True)
class LabelsFile:
    """Its targets in the training rows' order, and its header, with "" for a name that it lacks."""

    columns: list[Column]
    id_name: str
    names: list[str]


def read_labels_file(
    source: Source,
    train: Sheet,
    train_id: int | None,
    sample: SampleEntry | None,
    settings: Settings,
) -> LabelsFile:
    sheet = _with_header_if_any(source, len(train), settings.encoding)
    file, width = sheet.file, len(sheet.names)
    named = tuple(name for name in settings.target if file.find(name) is not None)
    taken = file.places([*named, *(sample.names if sample else [])])
    id_names = [] if train_id is None else [train.names[train_id]]
    id_place = find_id(sheet, id_names, taken) if width > 1 else None
    if id_place is None and width == 2 and 0 not in taken:
        id_place = 0
    places = find_targets(sheet, named, [at for at in range(width) if at != id_place], sample)
    rows = np.arange(len(sheet))
    if id_place is not None and train_id is not None:
        check_unique(sheet.column(id_place))
        rows = pd.Index(read_ids(sheet, id_place)).get_indexer(pd.Index(train.text(train_id)))
        if (rows < 0).any():
            row = int(np.argmax(rows < 0))
            raise InputError(
                f"{train.where(row)}: the id {train.text(train_id)[row]!r} has no label in "
                f"{file.name}. Use a labels file with the same ids."
            )
    if len(sheet) != len(train):
        raise InputError(
            f"{file.name}: has {len(sheet):,} labels for the {len(train):,} rows of "
            f"{train.file.name}. Use a labels file with the same rows."
        )
    # pandas calls a Series 0.
    names = [name if file.has_header and not name.isdigit() else "" for name in sheet.names]
    return LabelsFile(
        [sheet.column(place).take(rows) for place in places],
        "" if id_place is None else names[id_place],
        [names[place] for place in places],
    )


def _with_header_if_any(source: Source, rows: int, encoding: str) -> Sheet:
    """The header is optional, as the number of rows shows whether there is one."""
    sheet = read_text_table(source, encoding, name="the labels DataFrame")
    file = sheet.file
    if len(sheet) == rows - 1 and isinstance(file, DelimitedFile) and file.starts_with_data:
        return read_text_table(source, encoding, header=False)
    return sheet
