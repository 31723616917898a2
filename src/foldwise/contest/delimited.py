"""The reader of CSV files and their relatives."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.contest import lines
from foldwise.contest.layout import find_layout, records, starts_with_data
from foldwise.contest.limits import check_limit
from foldwise.contest.numerals import BLANKS, decimal_mark, is_ambiguous, unclear_decimal
from foldwise.contest.sheet import CODED_TEXT, Part, Reader, Sheet, is_text
from foldwise.contest.sources import File
from foldwise.errors import InputError

Types = dict[str, pa.DataType]
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+$")


class DelimitedReader(Reader):
    """Arrow parses each block. The csv module tidies, or finds the fault in, one that it cannot."""

    def __init__(
        self, file: File, head: str, encoding: str, header: bool | None, decimal: str | None
    ) -> None:
        self.name, self.has_header = str(file), header is not False
        self._file, self._head, self._encoding, self._decimal = file, head, encoding, decimal
        self._layout = layout = find_layout(head, self.has_header)
        first = layout.rows[0]
        check_limit(self.name, "columns", len(first))
        if header is None and starts_with_data(layout.rows):
            raise InputError(
                f"{file}, line {layout.first_lines[0]}: looks like data, not column names. "
                "Pass --no-header if the file has no header, or --header if these are the names."
            )
        self.names = first if self.has_header else [f"column {n + 1}" for n in range(len(first))]
        self._first_line = layout.first_lines[self.has_header]
        self._fields = [str(place) for place in range(max(layout.width, len(first)))]

    @property
    def starts_with_data(self) -> bool:
        return starts_with_data(self._layout.rows)

    @cached_property
    def decimal(self) -> str | None:
        separator = self._layout.separator
        if self._decimal or (separator == "," and '"' not in self._head):
            return self._decimal or "."
        rows = (row for line, row in records(self._head, separator) if line >= self._first_line)
        cells = pa.array({cell.strip() for row in rows for cell in row}, pa.string())
        mark = decimal_mark(cells)
        # Semicolons hint at decimal commas, and commas at points: is 1.234 then a thousand?
        doubtful = (separator, mark) in ((";", None), (",", ","))
        if doubtful and (unclear := is_ambiguous(cells, ".")).any():
            raise unclear_decimal(self.name, min(cells.filter(unclear).to_pylist()))
        return mark

    @property
    def unclear_marks(self) -> str:
        return "" if self.decimal else ",." if self._layout.separator == ";" else ","

    @property
    def _parsed_mark(self) -> str:
        """One that no cell has, if a later 1.234 must stay text so that it can be questioned."""
        return "\1" if "." in self.unclear_marks else self.decimal or "."

    def position(self, row: int) -> str:
        rows = (
            line
            for start, block in lines.with_line_numbers(self._body(), self._first_line)
            for line, _ in records(block, self._layout.separator, start)
        )
        return f"line {next(islice(rows, row, None))}"

    def parts(self, text: Collection[int], only: Collection[int]) -> Iterator[Part]:
        types = self._evident_types() | {str(place): self._text_type(place) for place in text}
        wanted = [str(place) for place in sorted(only)] or self._fields[: len(self.names)]
        for number, block in enumerate(self._body()):
            if block and not block.isspace():
                yield partial(self._sheet, block, number, types, wanted)

    def _sheet(self, block: str, number: int, types: Types, wanted: list[str]) -> Sheet:
        has_quotes = '"' in block
        # An unclosed quote may be in any column.
        keys = self._fields[: len(self.names)] if has_quotes else wanted
        # Arrow would keep a quote that follows padding as part of the cell.
        table = None
        if not (has_quotes and f'{self._layout.separator} "' in block):
            with suppress(pa.ArrowInvalid):
                table = self._typed(block, types, keys)
        if table is None or _has_empty_rows(table):
            table = self._typed(self._tidy(block, number), types, keys)
        if has_quotes and _has_line_breaks(table):
            self._check_quotes(block, number)
        return Sheet(self, table if keys == wanted else table.select(wanted))

    def _evident_types(self) -> Types:
        """Fractions in an early row. Arrow infers them slowly, as it tries dates first."""
        row = self._layout.rows[-1][: len(self.names)]
        return {str(place): pa.float64() for place, cell in enumerate(row) if _FRACTION.match(cell)}

    def _text_type(self, place: int) -> pa.DataType:
        """Coding text as it is parsed pays only if its values repeat."""
        cells = [row[place] for row in self._layout.rows if place < len(row)]
        return CODED_TEXT if len(set(cells)) < len(cells) else pa.string()

    def _body(self) -> Iterator[str]:
        # Each block costs a little for every column, so wide files take larger ones.
        size = lines.BLOCK_SIZE * min(1 + len(self.names) // 300, 8)
        above = self._first_line - 1
        for block in lines.text_blocks(self._file, self._encoding, size):
            parts = block.split("\n", above)
            yield "".join(parts[above:])
            above -= len(parts) - 1

    def _where(self, block_number: int, lines_down: int) -> str:
        blocks = lines.with_line_numbers(self._body(), self._first_line)
        start, _ = next(islice(blocks, block_number, None))
        return f"{self.name}, line {start + lines_down}"

    def _typed(self, block: str, shared: Types, keys: list[str]) -> pa.Table:
        """Parse in the narrowest types that have fitted so far, widening `shared` as needed."""
        types = shared.copy()  # other parts may change it meanwhile
        if unknown := [key for key in keys if key not in types]:
            start = block[: block.find("\n", lines.HEAD_SIZE) + 1 or None]
            types |= self._wider(types, block if '"' in start else start, unknown)
            shared |= types
        if not (pa.uint8() in types.values() and _may_hold_hex(block)):
            with suppress(pa.ArrowInvalid):
                return self._parse(block, types, keys)
        types |= self._wider(types, block, keys)
        shared |= types
        try:
            return self._parse(block, types, keys)
        except pa.ArrowInvalid:  # Arrow infers that -0 fits a byte, but cannot put it there
            return self._parse(block, {key: self._text_type(int(key)) for key in keys}, keys)

    def _wider(self, types: Types, block: str, keys: list[str]) -> Types:
        block = block.replace("0x", "x").replace("0X", "x") if _may_hold_hex(block) else block
        text = {key: kind for key, kind in types.items() if is_text(kind)}
        table = self._parse(block, text, keys)
        wider = {}
        for key, cells in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_null(cells.type) or _fits_a_byte(cells):
                wider[key] = types.get(key, pa.uint8())
            else:
                is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
                wider[key] = pa.float64() if is_number else self._text_type(int(key))
        return wider

    def _parse(self, block: str, types: Types, keys: list[str]) -> pa.Table:
        data = (block if block.endswith("\n") else block + "\n").encode()
        all_text = all(key in types and is_text(types[key]) for key in keys)
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=self._fields, block_size=len(data) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._layout.separator, newlines_in_values='"' in block
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=BLANKS,
                decimal_point="." if all_text else self._parsed_mark,
                include_columns=keys,
            ),
        )

    def _tidy(self, block: str, block_number: int) -> str:
        """The block as a strict CSV writer would have saved it."""
        separator, width = self._layout.separator, len(self.names)
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter=separator, lineterminator="\n")
        for line, cells in records(block, separator, 0):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                if any("\n" in cell for cell in cells):
                    self._check_quotes(block, block_number)
                raise InputError(
                    f"{self._where(block_number, line)}: {len(cells)} cells, but the first row has "
                    f"{width}. Complete or remove the row, and quote any cell that holds "
                    f"{separator!r}."
                )
            writer.writerow(cells[:width] + [""] * (len(self._fields) - width))
        return tidy.getvalue()

    def _check_quotes(self, block: str, block_number: int) -> None:
        """A cell may span lines, but a quote that was never closed swallows the rows below it."""
        reader = csv.reader(
            io.StringIO(block), delimiter=self._layout.separator, skipinitialspace=True, strict=True
        )
        line = 0
        try:
            for _ in reader:
                line = reader.line_num
        except csv.Error:
            raise InputError(
                f'{self._where(block_number, line)}: a " is not closed at the end of its cell. '
                "Close or remove it."
            ) from None


def _may_hold_hex(block: str) -> bool:
    """Arrow would take 0x1F for the integer 31."""
    return any(letter in block and f"0{letter}" in block for letter in "xX")


def _fits_a_byte(cells: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(cells.type):
        return False
    bounds = pc.min_max(cells).as_py()
    return bool(bounds["min"] >= 0 and bounds["max"] < 256)


def _has_line_breaks(table: pa.Table) -> bool:
    chunks = (chunk for cells in table.columns if is_text(cells.type) for chunk in cells.chunks)
    text = (getattr(chunk, "dictionary", chunk) for chunk in chunks)
    return any(pc.any(pc.match_substring(cells, "\n")).as_py() for cells in text)


def _has_empty_rows(table: pa.Table) -> bool:
    if any(not (cells.null_count or is_text(cells.type)) for cells in table.itercolumns()):
        return False
    empty = np.ones(len(table), bool)
    for cells in table.itercolumns():
        if is_text(cells.type):
            text = cells.cast(pa.string())
            empty &= (np.asarray(pc.binary_length(text)) == 0) | np.asarray(pc.utf8_is_space(text))
        else:
            empty &= np.asarray(cells.is_null())
        if not empty.any():
            return False
    return True
