"""Where an entry's ids come from: a column of the test file, else the sample, else the row."""

from dataclasses import replace

import pyarrow as pa

from foldwise.contest import ids
from foldwise.contest.encode import match_columns
from foldwise.contest.schema import Schema
from foldwise.contest.sheet import Reader, Sheet, listed, name_key
from foldwise.errors import InputError


def with_entry_ids(
    schema: Schema, features: set[int], test: Reader | None, sample: Sheet | None, named: str | None
) -> Schema:
    """Replace the training file's id column in `schema` with the source of the test file's ids."""
    column = schema.id_column
    # What a later test file may call its ids. A training column of that name has another role.
    usual = None if "id" in map(name_key, schema.names) else "id"
    usual = usual if sample is None else sample.names[0]
    if test is None:
        return replace(schema, id_column=named or column or usual)
    if test.has_header:
        names = [named, None if sample is None else sample.names[0], column]
        column = _id_column(schema, features, test, sample, [name for name in names if name])
    if column is not None:
        return replace(schema, id_column=column, first_id=None)
    if sample is None:
        return replace(schema, id_column=usual)
    sample_ids = ids.read_ids(sample, 0)
    first = ids.first_of_run(sample_ids)
    listing = sample_ids.tolist() if first is None else []
    return replace(schema, id_column=usual, sample_ids=listing, first_id=first or 0)


def id_by_values(test: Reader | None, sample: Sheet | None) -> str | None:
    """The test column that holds exactly the sample's ids, but under another name."""
    if test is None or sample is None or not test.has_header:
        return None
    if test.find(sample.names[0]) is not None:
        return None
    wanted, everything = sample.strings(0), range(len(test.names))
    known = set(wanted.to_pylist())
    opening = next(test.blocks(everything), None)
    for place in everything if opening is not None and opening.matrix is None else ():
        if opening is not None and known.issuperset(opening.strings(place)[:20].to_pylist()):
            values = test.read([place], only=[place]).strings(place)
            # A count that runs alongside the sample's may be a feature, such as the day.
            alongside = values.equals(wanted) and ids.first_of_run(wanted) is not None
            if len(values) == len(known) and ids.are_same(values, wanted) and not alongside:
                return None if test.keys[place] in ids.INDEX_KEYS else test.names[place]
    return None


def _id_column(
    schema: Schema, features: set[int], test: Reader, sample: Sheet | None, names: list[str]
) -> str | None:
    for name in names:
        if name_key(name) not in ids.INDEX_KEYS and (place := test.find(name)) is not None:
            return test.names[place]
    matched = match_columns(schema.names, schema.target, schema.header, test)
    taken = {own for place, own in matched.items() if place in features or place == schema.target}
    if taken.issuperset(ids.id_places(test)):
        return None
    sheet = test.read(ids.id_places(test), only=ids.id_places(test))
    place = ids.find_id(sheet, [], taken)
    if place is None:
        return None
    is_index = test.keys[place] in ids.INDEX_KEYS
    if is_index and sample and not ids.are_same(sheet.strings(place), sample.strings(0)):
        return None
    return test.names[place]


def check_entry_ids(
    test_ids: pa.Array, test: Reader, schema: Schema, sample: Sheet | None
) -> list[str]:
    """Refuse ids that cannot make an entry. Returns notes on where they came from."""
    rows = f"Test rows: {len(test_ids):,}"
    if schema.first_id is None:
        ids.check_unique(test_ids, test)
        warnings = [] if sample is None else _disagreement(sample, test_ids, test.name)
        return [f"{rows}; id: {schema.id_column!r}", *warnings]
    if sample is None:
        return [f"{rows}; with no id column, they are numbered from 0"]
    ids.check_unique(sample.strings(0), sample.reader)
    if len(sample) != len(test_ids):
        raise InputError(
            f"{test.name}: has {len(test_ids):,} rows and no ids, but {sample.reader.name} has ids "
            f"for {len(sample):,}. Use the sample that belongs to it, or name a column with --id."
        )
    return [f"{rows}; ids from the sample"]


def _disagreement(sample: Sheet, test_ids: pa.Array, test_name: str) -> list[str]:
    sample_ids = sample.strings(0)
    extras = {
        "sample": ids.only_in(sample_ids, test_ids),
        "test file": ids.only_in(test_ids, sample_ids),
    }
    faults = [f"only the {owner} has {listed(own, 3)}" for owner, own in extras.items() if own]
    if not faults:
        return []
    return [
        f"Warning: the ids in {sample.reader.name} disagree with those in {test_name}: "
        f"{'; '.join(faults)}. The entry uses the test file's."
    ]
