"""Reading a test file by a schema, whole or a bounded number of rows at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.columns.table import Table
from foldwise.contest.column import Column
from foldwise.contest.encode import encode, match_columns
from foldwise.contest.ids import counted_ids, id_places, read_ids
from foldwise.contest.schema import Schema
from foldwise.contest.sheet import Reader, Sheet, is_text, listed, stack_sparse
from foldwise.contest.text import open_table
from foldwise.contest.threads import started
from foldwise.errors import InputError

Chunk = tuple[pa.Array, Table]


def read_test_chunks(
    source: Path | pd.DataFrame, schema: Schema, rows: int, encoding: str | None = None
) -> Iterator[Chunk]:
    """Yield (ids, table) for each `rows` rows. Only the last chunk may be shorter."""
    reader = open_table(source, encoding or schema.encoding, schema.header, schema.decimal)
    waiting: list[Chunk] = []
    for block in _blocks(reader, schema):
        waiting.append(block)
        if sum(len(ids) for ids, _ in waiting) >= rows:
            ids, table = _join(waiting)
            whole = len(ids) - len(ids) % rows
            for start in range(0, whole, rows):
                yield ids[start : start + rows], table.take(slice(start, start + rows))
            waiting = [(ids[whole:], table.take(slice(whole, None)))]
    if any(len(ids) for ids, _ in waiting):
        yield _join(waiting)


def start_test(reader: Reader, bare: Schema, train: Sheet) -> Callable[[Schema], Chunk]:
    """Parse the whole file while the schema is inferred. Call the result with that schema."""
    words = {int(field.name) for field in train.table.schema if is_text(field.type)}
    words -= set(id_places(train.reader))  # those are text whatever they hold

    def parse() -> Sheet:
        matched = match_columns(bare.names, bare.target, bare.header, reader)
        places = {*map(matched.get, words), _id_place(reader, bare, matched)}
        return reader.read({place for place in places if place is not None})

    parsed = started(parse)

    def finish(schema: Schema) -> Chunk:
        matched, id_place, text = _places(reader, schema)
        sheet = parsed()
        if not all(is_text(sheet.cells(place).type) for place in text):  # numbers that are codes
            sheet = reader.read(text)
        table = _table(sheet, schema, matched)
        _check_rows(reader, schema, id_place, len(sheet))
        return _ids(sheet, schema, id_place), table

    return finish


def read_test_ids(reader: Reader, schema: Schema) -> pa.Array:
    _, id_place, _ = _places(reader, schema)
    sheet = reader.read([id_place or 0], only=[id_place or 0])
    _check_rows(reader, schema, id_place, len(sheet))
    return _ids(sheet, schema, id_place)


def _blocks(reader: Reader, schema: Schema) -> Iterator[Chunk]:
    """The file's rows in the blocks that its reader finds convenient."""
    matched, id_place, text = _places(reader, schema)
    rows = 0
    for sheet in filter(len, reader.blocks(text)):
        table = _table(sheet, schema, matched)
        yield _ids(sheet, schema, id_place), table
        rows += len(sheet)
    _check_rows(reader, schema, id_place, rows)


def _places(reader: Reader, schema: Schema) -> tuple[dict[int, int], int | None, set[int]]:
    """Where the file has each column that the model needs, its ids, and what must stay text."""
    matched = match_columns(schema.names, schema.target, schema.header, reader)
    recipes = schema.numbers + schema.categories
    needed = {place for recipe in recipes for place in recipe.places}
    if missing := [schema.names[place] for place in sorted(needed - set(matched))]:
        raise InputError(
            f"{reader.name}: lacks columns that the model needs: {listed(missing)}. Add them."
        )
    id_place = _id_place(reader, schema, matched)
    numeric = ("number", "indicators")
    text = {matched[recipe.places[0]] for recipe in recipes if recipe.step not in numeric}
    text |= set() if id_place is None else {id_place}
    return {place: matched[place] for place in needed}, id_place, text


def _table(sheet: Sheet, schema: Schema, matched: dict[int, int]) -> Table:
    return encode(schema, sheet, {place: Column(sheet, own) for place, own in matched.items()})


def _check_rows(reader: Reader, schema: Schema, id_place: int | None, rows: int) -> None:
    if not rows:
        raise reader.no_rows()
    if id_place is None and rows < len(schema.sample_ids):
        raise _other_rows(reader, schema)


def _id_place(reader: Reader, schema: Schema, matched: dict[int, int]) -> int | None:
    if schema.id_column is None:
        return None
    if not schema.header and schema.id_column in schema.names:
        return matched.get(schema.names.index(schema.id_column))
    place = reader.find(schema.id_column)
    if place is None and schema.first_id is None:
        raise InputError(f"{reader.name}: lacks the id column {schema.id_column!r}. Add it.")
    return place


def _ids(sheet: Sheet, schema: Schema, place: int | None) -> pa.Array:
    if place is not None:
        return read_ids(sheet, place)
    if not schema.sample_ids:
        return counted_ids((schema.first_id or 0) + sheet.first, len(sheet))
    ids = schema.sample_ids[sheet.first : sheet.first + len(sheet)]
    if len(ids) < len(sheet):
        raise _other_rows(sheet.reader, schema)
    return pa.array(ids, pa.string())


def _other_rows(reader: Reader, schema: Schema) -> InputError:
    return InputError(
        f"{reader.name}: has no ids, and not the {len(schema.sample_ids):,} rows that the sample "
        f"has ids for. Add an id column called {schema.id_column!r}."
    )


def _join(chunks: list[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    tables = [table for _, table in chunks]
    parts = [table.numbers for table in tables]
    numbers = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else stack_sparse(parts)
    codes = np.concatenate([table.codes for table in tables])
    return pa.concat_arrays([ids for ids, _ in chunks]), Table(numbers, codes, tables[0].columns)
