"""Rows as a file holds them, and what the reader of every format provides."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.limits import check_limit
from foldwise.contest.threads import run_all
from foldwise.errors import InputError

if TYPE_CHECKING:
    from scipy import sparse

# Text that is stored once for each distinct value. It is far smaller where values repeat.
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
Part = Callable[[], "Sheet"]
_GAPS = re.compile(r"[\s_]+")
_IDLE_GAP = re.compile(r" (?:(?<!\d )|(?!\d))")  # not between digits: 1_12 is not 11_2


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_dictionary(kind))


def name_key(name: str) -> str:
    """What two spellings of a column's name share."""
    words = _GAPS.sub(" ", unicodedata.normalize("NFKC", name)).casefold()
    return _IDLE_GAP.sub("", words)


def by_key(keys: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return places


def numbered(names: list[str]) -> list[str]:
    """Tell repeated names apart: a, a (2), a (3)."""
    unique: dict[str, None] = {}
    uses = Counter(set(names))
    for name in names:
        candidate = name
        while candidate in unique:
            uses[name] += 1
            candidate = f"{name} ({uses[name]})"
        unique[candidate] = None
    return list(unique)


def common_prefix(names: list[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)


def listed(names: Collection[str], most: int = 8) -> str:
    shown = ", ".join(map(repr, list(names)[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


class Reader(ABC):
    """An opened table: its header is known and its rows are not yet read."""

    name: str
    names: list[str]
    has_header = True

    @property
    def decimal(self) -> str | None:
        """The file's decimal mark, or None if nothing shows it."""
        return "."

    @property
    def unclear_marks(self) -> str:
        """The marks with which 1.234 or 1,234 could mean two things in this file."""
        return ""

    @abstractmethod
    def parts(self, text: Collection[int], only: Collection[int]) -> Iterator[Part]:
        """Tasks that each parse a bounded number of rows, and may run side by side.

        The columns at the places `text` stay text. If `only` lists places, the reader may leave
        the other columns out.
        """

    def position(self, row: int) -> str:
        return f"row {row + 1}"

    def blocks(self, text: Collection[int]) -> Iterator[Sheet]:
        """The rows, a part at a time."""
        first = 0
        for part in self.parts(text, ()):
            block = replace(part(), first=first)
            yield block
            first += len(block)

    def read(self, text: Collection[int] = (), only: Collection[int] = ()) -> Sheet:
        rows = []

        def counted(part: Part) -> Sheet:
            block = part()
            rows.append(len(block))
            check_limit(self.name, "rows", sum(rows))
            return block

        blocks = run_all(partial(counted, part) for part in self.parts(text, only))
        if not any(rows):
            raise self.no_rows()
        schemas = [block.table.schema for block in blocks]
        changes = [schema.types for schema in schemas if schema != schemas[0]]
        late_text = (
            [
                int(key)
                for key, *kinds in zip(schemas[0].names, schemas[0].types, *changes, strict=True)
                if len(set(kinds)) > 1 and any(map(is_text, kinds))
            ]
            if changes
            else []
        )
        if late_text:  # earlier blocks took these for numbers, and lost how they were spelt
            return self.read({*text, *late_text}, only)
        table = pa.concat_tables([block.table for block in blocks], promote_options="permissive")
        return Sheet(self, table, matrix=stack_sparse([block.matrix for block in blocks]))

    def no_rows(self) -> InputError:
        return InputError(f"{self.name}: has a header but no rows. Check that it was saved whole.")

    @cached_property
    def keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    @cached_property
    def places_by_key(self) -> dict[str, list[int]]:
        return by_key(self.keys)

    def find(self, name: str) -> int | None:
        """The place of the column called `name`; in a file with no header, its number will do."""
        key = name_key(name if self.has_header or not name.isdigit() else f"column {name}")
        places = self.places_by_key.get(key, [])
        exact = [place for place in places if self.names[place] == name]
        if len(exact or places) > 1:
            raise InputError(f"{self.name}: several columns are called {name!r}. Rename them.")
        return next(iter(exact or places), None)

    def places(self, names: Iterable[str | None]) -> set[int]:
        """The places of those of `names` that the file has."""
        return {place for name in names if name and (place := self.find(name)) is not None}

    def require(self, name: str, option: str) -> int:
        place = self.find(name)
        if place is None:
            close = get_close_matches(name, self.names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(self.names)}."
            raise InputError(f"{self.name}: no column {name!r}, which {option} names. {hint}")
        return place


@dataclass(frozen=True)
class Sheet:
    """Some of a file's rows, from row `first` on. Each column is text or numbers.

    `table` names its columns by their places. A LIBSVM file has its labels as the only
    column, and the rest in `matrix`.
    """

    reader: Reader
    table: pa.Table
    first: int = 0
    matrix: sparse.csr_array | None = None

    def __len__(self) -> int:
        return int(self.table.num_rows)

    @property
    def names(self) -> list[str]:
        return self.reader.names

    def cells(self, place: int) -> pa.ChunkedArray:
        """A column that was left out is read after all, when it is first needed."""
        if self.table.num_columns == len(self.names):
            return self.table.column(place)
        key = str(place)
        return (self.table if key in self.table.column_names else self._all_text).column(key)

    @cached_property
    def _all_text(self) -> pa.Table:
        return self.reader.read(range(len(self.names))).table

    def strings(self, place: int) -> pa.Array:
        """A column as text without its padding; a blank is ""."""
        return pc.utf8_trim_whitespace(as_strings(self.cells(place).combine_chunks()))

    def text(self, place: int) -> np.ndarray:
        return np.asarray(self.strings(place).to_numpy(zero_copy_only=False))

    def where(self, row: int, place: int | None = None) -> str:
        """'train.csv, line 7, column 'Age'', for a message. It reads the file again."""
        column = "" if place is None else f", column {self.names[place]!r}"
        return f"{self.reader.name}, {self.reader.position(self.first + int(row))}{column}"


def normalized(text: pa.Array) -> pa.Array:
    """One form for accents and full-width characters, however they were typed."""
    return pc.utf8_normalize(text, "NFKD") if pc.string_is_ascii(text).false_count else text


def as_strings(cells: pa.Array) -> pa.Array:
    """Any cells as text, with whole numbers written in full and without a point."""
    text = cells if pa.types.is_string(cells.type) else cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        text = pc.if_else(whole, cells.cast(pa.int64(), safe=False).cast(pa.string()), text)
        text = pc.if_else(pc.is_nan(cells), "", text)
    return text.fill_null("") if text.null_count else text


def stack_sparse(parts: list[sparse.csr_array | None]) -> sparse.csr_array | None:
    matrices = [part for part in parts if part is not None]
    if not matrices:
        return None
    from scipy import sparse  # slow to import, and only LIBSVM text needs it

    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return sparse.vstack(matrices, format="csr")
