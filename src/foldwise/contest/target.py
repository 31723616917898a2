"""Finding the labels: in a column of the training file, or in a file of their own."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from foldwise.contest.column import Column
from foldwise.contest.delimited import DelimitedReader
from foldwise.contest.ids import INDEX_KEYS, check_unique, find_id, read_ids
from foldwise.contest.labels import Labels, label_key, positive_last, read_labels
from foldwise.contest.sample import class_columns
from foldwise.contest.sheet import Reader, Sheet, is_text, listed
from foldwise.contest.text import Source, read_text_table
from foldwise.errors import InputError
from foldwise.options import Settings

_USUAL_KEYS = {"target", "label", "labels", "class", "y", "outcome", "标签"}


@dataclass(frozen=True)
class Target:
    """`place` is the training file's column of labels, if it has one.

    `namings` are the labels as the labels file, then the training file, spells them.
    `header` is the labels file's id and label names, each blank if there is none.
    """

    place: int | None
    namings: list[Labels]
    knows_positive: bool
    header: tuple[str, str] = ("", "")

    @property
    def labels(self) -> Labels:
        return self.namings[-1]


def target_in_column(
    train: Sheet, train_only: list[int], sample: Sheet | None, settings: Settings
) -> Target:
    """`train_only` are the columns that the test file lacks, the id apart."""
    reader = train.reader
    if settings.target is not None:
        place = reader.require(settings.target, "--target")
    else:
        named = [place for place in train_only if reader.keys[place] not in INDEX_KEYS]
        place = _find_column(train, named, sample)
    labels, known = positive_last(read_labels(Column(train, place)), settings.positive, reader.name)
    return Target(place, [labels], known)


def _usual(reader: Reader) -> list[int]:
    """Columns with a target's usual name. Beside an x, y is a coordinate."""
    keys = _USUAL_KEYS - ({"y"} if "x" in reader.keys else set())
    return [place for place, key in enumerate(reader.keys) if key in keys]


def likely_places(train: Reader, test: Reader) -> set[int]:
    """Where the two headers suggest that the labels are."""
    shared = set(test.keys)
    return {*_usual(train), *(place for place, key in enumerate(train.keys) if key not in shared)}


def _find_column(sheet: Sheet, train_only: list[int], sample: Sheet | None) -> int:
    reader = sheet.reader
    if not reader.has_header:
        last = len(sheet.names) - 1
        if last > 1 and _only_first_is_words(sheet):
            raise _unclear(reader, [0, last])
        return last
    candidates = train_only or list(range(len(sheet.names)))
    if sample is not None and len(sample.names) > 2:
        fitting = [place for place in candidates if _has_classes(sheet, place, sample.names[1:])]
        if len(fitting) == 1:
            return fitting[0]
    elif sample is not None and (place := reader.find(sample.names[1])) is not None:
        if place in candidates:
            return place
        raise _unclear(reader, [place, *train_only])  # the sample and the test file disagree
    usual = [place for place in _usual(reader) if place in candidates]
    for places in (train_only, usual):
        if len(places) == 1:
            return places[0]
    raise _unclear(reader, usual or candidates)


def _only_first_is_words(sheet: Sheet) -> bool:
    """In a file with no header, that is where some data sets keep their labels."""
    if any(map(is_text, sheet.table.schema.types[1:])):
        return False
    first = Column(sheet, 0)
    return len(first.values) <= len(sheet) / 2 and bool(np.isnan(first.value_numbers).all())


def _unclear(reader: Reader, places: list[int]) -> InputError:
    return InputError(
        f"{reader.name}: cannot tell which column to predict among "
        f"{listed([reader.names[place] for place in places])}. Name it with --target, "
        "or give a file of labels with --labels. A run predicts one column."
    )


def _has_classes(sheet: Sheet, place: int, names: list[str]) -> bool:
    values = Column(sheet, place).values
    return 1 < len(values) <= 4 * len(names) and bool(class_columns(names, values.to_pylist()))


def target_in_file(
    source: Source,
    train: Sheet,
    id_place: int | None,
    train_only: list[int] | None,
    settings: Settings,
) -> Target:
    """`train_only` is None if there is no test file's header to compare with."""
    file = _read_labels_file(source, len(train), settings.encoding)
    filed, header = _aligned(file, train, id_place, settings.target)
    stated = [train.reader.find(name) for name in (settings.target, header[1]) if name]
    place, own = _same_labels(filed, file.reader.name, train, stated, train_only)
    positive = settings.positive
    if positive is not None and label_key(positive) not in filed.keys:
        if own is not None:
            key = positive_last(own, positive, train.reader.name)[0].keys[1]
            positive = filed.classes[own.keys.index(key)]
        elif filed.keys == ["0", "1"]:
            positive = None  # it names a raw label, which this file has already made 1
    ordered, known = positive_last(filed, positive, file.reader.name)
    namings = [ordered] if own is None else [ordered, ordered.renamed_by(own) or own]
    return Target(place, namings, known, header)


def _read_labels_file(source: Source, rows: int, encoding: str) -> Sheet:
    """Its header is optional, as the number of rows shows whether there is one."""
    file = read_text_table(source, encoding, name="the labels DataFrame")
    reader = file.reader
    if len(file) == rows - 1 and isinstance(reader, DelimitedReader) and reader.starts_with_data:
        return read_text_table(source, encoding, header=False)
    return file


def _aligned(
    file: Sheet, train: Sheet, train_id: int | None, target: str | None
) -> tuple[Labels, tuple[str, str]]:
    """The file's labels in the training rows' order, and its header."""
    reader, width = file.reader, len(file.names)
    id_names = [] if train_id is None else [train.names[train_id]]
    id_place = find_id(file, id_names, ()) if width > 1 else None
    if id_place is None and width == 2:
        id_place = 0
    place = reader.find(target) if target else None
    if place is None:
        place = _find_column(file, [own for own in range(width) if own != id_place], None)
    labels = read_labels(Column(file, place))
    if id_place is not None and train_id is not None:
        ids, wanted = read_ids(file, id_place), train.strings(train_id)
        check_unique(ids, reader)
        rows = np.asarray(pc.index_in(wanted, ids).fill_null(-1))
        if (rows < 0).any():
            row = int(np.argmax(rows < 0))
            raise InputError(
                f"{train.where(row)}: the id {wanted[row].as_py()!r} has no label in "
                f"{reader.name}. Use a labels file with the same ids."
            )
        labels = Labels(labels.y[rows], labels.classes)
    if len(file) != len(train):
        raise InputError(
            f"{reader.name}: has {len(file):,} labels for the {len(train):,} rows of "
            f"{train.reader.name}. Use a labels file with the same rows."
        )
    if not reader.has_header:
        return labels, ("", "")
    name = "" if file.names[place].isdigit() else file.names[place]  # pandas calls a Series 0
    return labels, ("" if id_place is None else file.names[id_place], name)


def _same_labels(
    filed: Labels,
    file_name: str,
    train: Sheet,
    stated: list[int | None],
    train_only: list[int] | None,
) -> tuple[int | None, Labels | None]:
    """The training file may hold the same labels in words. They must not become a feature."""
    usual = _usual(train.reader)
    others = [len(train.names) - 1, 0] if train_only is None else train_only
    for place in [*stated, *usual, *others]:
        if place is None:
            continue
        with suppress(InputError):
            if own := filed.renamed_by(read_labels(Column(train, place))):
                return place, own
        if train.matrix is None and (place in stated or (place in usual and place in others)):
            raise InputError(
                f"{file_name}: its labels disagree with the column {train.names[place]!r} of "
                f"{train.reader.name}. Use the labels file that belongs to it, or remove one."
            )
    return None, None


def describe(target: Target, train: Sheet, folds: int) -> list[str]:
    classes = target.labels.classes
    name = "the labels file" if target.place is None else repr(train.names[target.place])
    if not train.reader.has_header and train.matrix is None:
        name += " (--target names another)"
    if len(classes) == 2:
        assumed = "" if target.knows_positive else " (assumed; --positive overrides)"
        notes = [f"Target: {name}, positive class {classes[1]!r}{assumed} against {classes[0]!r}"]
    else:
        notes = [f"Target: {name}, {len(classes)} classes: {listed(classes)}"]
    if rare := [classes[place] for place in np.flatnonzero(np.bincount(target.labels.y) < folds)]:
        notes.append(f"Warning: these classes have fewer rows than there are folds: {listed(rare)}")
    return notes
