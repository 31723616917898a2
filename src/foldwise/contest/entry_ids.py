"""Where an entry's ids come from: the test file's columns, else the sample, else the row."""

from dataclasses import replace
from itertools import islice, product

import numpy as np
import pandas as pd

from foldwise.contest import ids
from foldwise.contest.sample_entry import SampleEntry
from foldwise.contest.schema import Schema
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.matching import match_columns
from foldwise.reading.sheet import Sheet
from foldwise.reading.spelling import listed, text_key

_GAPS = "_-|:/ "


def id_by_values(test: Sheet | None, sample: SampleEntry | None) -> str | None:
    """The test column that holds exactly the sample's ids, but under another name."""
    if test is None or sample is None or not test.file.has_header:
        return None
    if test.file.find(sample.ids.name) is not None:
        return None
    test = test.without_empty_rows()
    wanted, opening = sample.ids.text, test.take(slice(20))
    known = set(wanted)
    for place, name in enumerate(test.names):
        if known.issuperset(opening.text(place)) and len(test) == len(known):
            values = test.text(place)
            # A count that runs alongside the sample's may be a feature, such as the day.
            alongside = np.array_equal(values, wanted) and ids.first_of_run(wanted) is not None
            if ids.are_same(values, wanted) and not alongside:
                return None if test.file.keys[place] in ids.INDEX_KEYS else name
    return None


def with_entry_ids(
    schema: Schema,
    features: set[int],
    test: Sheet | None,
    sample: SampleEntry | None,
    named: str | None,
) -> Schema:
    """Replace the training file's id column in `schema` with the source of the test file's ids."""
    # What a later test file may call its ids. A training column of that name has another role.
    usual = None if "id" in map(text_key, schema.names) else "id"
    usual = usual if sample is None else sample.ids.name
    by_row = replace(schema, id_column=usual, keeps_empty_rows=True, ids_from_index=True)
    if test is None:
        return replace(by_row, id_column=named or schema.id_column or usual)
    matched = match_columns(schema.names, test.file, schema.header, schema.targets)
    filled = test.without_empty_rows()
    column = schema.id_column
    if test.file.has_header:
        taken = {matched[place] for place in matched.keys() & {*features, *schema.targets}}
        column = _id_column(filled, taken, sample, named, column)
    if column is not None:
        return replace(schema, id_column=column, first_id=None)
    index = test.row_names
    if sample is None:
        return replace(by_row, ids_from_index=index is None or pd.Index(index).is_unique)
    if index is not None and ids.are_same(index, sample.ids.text):
        return by_row
    if built := _id_parts(filled, matched, sample.ids):
        return replace(schema, id_column=usual, id_parts=built[0], id_gap=built[1])
    sample_ids = ids.read_ids(sample.sheet, sample.id_place)
    first = ids.first_of_run(sample_ids)
    return replace(
        schema,
        id_column=usual,
        sample_ids=sample_ids.tolist() if first is None else [],
        first_id=first or 0,
        keeps_empty_rows=len(sample_ids) != len(filled),
    )


def _id_column(
    test: Sheet, taken: set[int], sample: SampleEntry | None, named: str | None, trained: str | None
) -> str | None:
    for name in (named, sample and sample.ids.name):
        if name and (place := test.file.find(name)) is not None:
            return test.names[place]
    place = ids.find_id(test, [trained] if trained else [], taken)
    if place is None:
        return None
    # Row numbers and counters are the ids only if nothing speaks against it.
    if not ids.is_id_name(test.names[place]) and not test.names[place].lower().endswith("id"):
        column = test.column(place)
        if len(column.values) < len(test) or (
            sample and not ids.are_same(column.text, sample.ids.text)
        ):
            return None
    return test.names[place]


def _id_parts(test: Sheet, matched: dict[int, int], wanted: Column) -> tuple[list[int], str] | None:
    """The columns of which ids such as 1_12_2024-01-31 are built, and what joins them."""
    known = set(wanted.values)
    for gap in filter(wanted.values[0].__contains__, _GAPS):
        parts = zip(*(one.split(gap) for one in wanted.values[:1000]), strict=False)
        choices = [
            [place for place, own in matched.items() if _has_most(test.column(own), set(part))]
            for part in parts
        ]
        for places in islice(product(*choices), 100):  # as many as are worth trying
            built = built_ids([test.column(matched[place]) for place in places], gap)
            if len(known.intersection(built)) > 0.9 * max(len(known), len(test)):
                return list(places), gap
    return None


def _has_most(column: Column, values: set[str]) -> bool:
    return len(values.intersection(column.values)) >= 0.9 * len(values)


def built_ids(columns: list[Column], gap: str) -> np.ndarray:
    rows = zip(*(column.text for column in columns), strict=True)
    return np.array([gap.join(parts) for parts in rows], object)


def check_entry_ids(
    test_ids: np.ndarray, test: Sheet, schema: Schema, sample: SampleEntry | None
) -> list[str]:
    """Refuse ids that cannot make an entry. Returns notes on where they came from."""
    rows = f"Test rows: {len(test_ids):,}"
    if schema.first_id is None or schema.id_parts:
        if not pd.Index(test_ids, dtype=object).is_unique:
            ids.check_unique(replace(test.column(0), cells=pd.Series(test_ids)))
        names = [schema.names[place] for place in schema.id_parts] or [schema.id_column or ""]
        warnings = [] if sample is None else _disagreement(sample.ids, test_ids, test.file.name)
        return [f"{rows}; id: {' + '.join(map(repr, names))}", *warnings]
    if schema.ids_from_index and test.row_names is not None:
        return [f"{rows}; ids from the pandas index"]
    if sample is None:
        return [f"{rows}; with no id column, they are numbered from 0"]
    ids.check_unique(sample.ids)
    if len(sample.ids) != len(test_ids):
        raise InputError(
            f"{test.file.name}: has {len(test_ids):,} rows and no ids, but {sample.ids.file_name} "
            f"has ids for {len(sample.ids):,}. Use the sample that belongs to it, or name a "
            "column with --id."
        )
    return [f"{rows}; ids from the sample"]


def _disagreement(sample_ids: Column, test_ids: np.ndarray, test_name: str) -> list[str]:
    extras = {
        "sample": ids.only_in(sample_ids.text, test_ids),
        "test file": ids.only_in(test_ids, sample_ids.text),
    }
    faults = [f"only the {owner} has {listed(own, 3)}" for owner, own in extras.items() if own]
    if not faults:
        return []
    return [
        f"Warning: the ids in {sample_ids.file_name} disagree with those in {test_name}: "
        f"{'; '.join(faults)}. The entry uses the test file's."
    ]
