"""Reading test rows by a schema: in a run all at once, and in `predict` a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.columns.drift import Drift
from foldwise.columns.table import Table
from foldwise.contest.entry_ids import built_ids
from foldwise.contest.ids import counted_ids, read_ids
from foldwise.contest.joins import SideTable, joined_columns, open_side_tables
from foldwise.contest.schema import Schema
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.formats import open_table
from foldwise.reading.matching import match_columns
from foldwise.reading.sheet import Sheet, TableFile, stacked
from foldwise.reading.spelling import listed


def read_test_chunks(
    source: Path | pd.DataFrame,
    schema: Schema,
    chunk_rows: int,
    encoding: str | None = None,
    side: Sequence[str | Path] = (),
    warn: Callable[[str], object] = lambda warning: None,
) -> Iterator[tuple[np.ndarray, Table]]:
    """Yield (ids, table) for each `chunk_rows` rows. Only the last chunk may be shorter.

    Side tables that are not among `side` are looked for beside the test file. Warnings about the
    data go to `warn` once every row is read.
    """
    encoding = encoding or schema.encoding
    file = open_table(source, encoding, schema.header, schema.decimal, "the test DataFrame")
    sides = open_side_tables(schema.joins, side, source, encoding, schema.decimal)
    reader = RowReader(file, schema, sides)
    drift = None if schema.expected is None else Drift(schema, schema.expected)
    sheets = map(reader.kept_rows, file.chunks(reader.text_places, chunk_rows))
    rows = 0
    for sheet in _in_chunks_of(chunk_rows, sheets):
        columns = reader.columns(sheet)
        schema = schema.adapted_to(columns)
        table = table_of_rows(schema, sheet, columns)
        if drift is not None:
            drift.add(table)
        yield reader.ids(sheet, rows), table
        rows += len(sheet)
    reader.check_count(rows)
    for warning in [] if drift is None else drift.warnings():
        warn(warning)


def _in_chunks_of(rows: int, sheets: Iterator[Sheet]) -> Iterator[Sheet]:
    waiting: list[Sheet] = []
    for sheet in filter(len, sheets):
        waiting.append(sheet)
        while sum(map(len, waiting)) >= rows:
            whole = stacked(waiting)
            yield whole.take(slice(rows))
            waiting = [whole.take(slice(rows, None))] if len(whole) > rows else []
    if waiting:
        yield stacked(waiting)


class RowReader:
    """Where a test file has its ids, and each column that the model needs."""

    def __init__(self, file: TableFile, schema: Schema, sides: Sequence[SideTable] = ()) -> None:
        self._file, self._schema, self._sides = file, schema, sides
        names = schema.own_names
        self.matched = match_columns(names, file, schema.header, schema.targets)
        self._id_place = self._find_id()
        text = {place for join in schema.joins for place in join.key_places}
        text |= set(schema.id_parts if self._id_place is None else ())
        needed = sorted(place for place in schema.places | text if place < len(names))
        if missing := [names[place] for place in needed if place not in self.matched]:
            raise InputError(
                f"{file.name}: lacks columns that the model needs: {listed(missing)}. Add them."
            )
        text |= {made.places[0] for made in schema.derivations.values() if made.needs_text}
        self.text_places = {self.matched[place] for place in text if place < len(names)}
        self.text_places |= set() if self._id_place is None else {self._id_place}

    def kept_rows(self, sheet: Sheet) -> Sheet:
        is_by_row = self._id_place is None and self._schema.keeps_empty_rows
        return sheet if is_by_row else sheet.without_empty_rows()

    def columns(self, sheet: Sheet) -> dict[int, Column]:
        """Keyed by their places in the schema's names."""
        own = {place: sheet.column(theirs) for place, theirs in self.matched.items()}
        return own | joined_columns(self._sides, own, len(self._schema.own_names))

    def ids(self, sheet: Sheet, rows_above: int = 0) -> np.ndarray:
        schema = self._schema
        if self._id_place is not None:
            return read_ids(sheet.with_text([self._id_place]), self._id_place)
        if schema.id_parts:
            return built_ids(
                [sheet.column(self.matched[at]) for at in schema.id_parts], schema.id_gap
            )
        if schema.ids_from_index and sheet.row_names is not None:
            return sheet.row_names
        if not schema.sample_ids:
            return counted_ids((schema.first_id or 0) + rows_above, len(sheet))
        if rows_above + len(sheet) > len(schema.sample_ids):
            self.check_count(rows_above + len(sheet))
        return np.array(schema.sample_ids[rows_above : rows_above + len(sheet)], object)

    def check_count(self, rows: int) -> None:
        listed_ids = len(self._schema.sample_ids)
        if self._id_place is None and listed_ids not in (0, rows):
            raise InputError(
                f"{self._file.name}: has no ids, and not the {listed_ids:,} rows that the sample "
                f"has ids for. Add an id column called {self._schema.id_column!r}."
            )

    def _find_id(self) -> int | None:
        name, schema = self._schema.id_column, self._schema
        if name is None:
            return None
        if not schema.header and name in schema.names:
            return self.matched.get(schema.names.index(name))
        place = self._file.find(name)
        if place is None and schema.first_id is None:
            raise InputError(f"{self._file.name}: lacks the id column {name!r}. Add it.")
        return place


def table_of_rows(schema: Schema, sheet: Sheet, columns: dict[int, Column]) -> Table:
    if (sheet.matrix is None) != (schema.first_index is None):
        raise InputError(
            f"{sheet.file.name}: only one of it and the training file is LIBSVM text. "
            "Save both in one format."
        )
    if sheet.matrix is None or schema.first_index is None:
        return schema.table(columns, len(sheet))
    width = len(schema.columns.numbers)
    matrix = sheet.matrix[:, schema.first_index : schema.first_index + width]
    matrix.resize(len(sheet), width)
    return Table(matrix, np.empty((len(sheet), 0), np.int32), schema.columns)
