"""The reader of CSV files and their relatives."""

import csv
import io
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.contest import lines
from foldwise.contest.layout import find_layout, records, starts_with_data
from foldwise.contest.limits import check_limit
from foldwise.contest.numerals import BLANKS, decimal_mark, is_ambiguous
from foldwise.contest.sheet import CODED_TEXT, Reader, Sheet, is_text
from foldwise.contest.sources import File
from foldwise.errors import InputError

Types = dict[str, pa.DataType]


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

    def position(self, row: int) -> str:
        rows = (
            line
            for start, block in self._body()
            for line, _ in records(block, self._layout.separator, start)
        )
        return f"line {next(islice(rows, row, None))}"

    def blocks(self, text: Collection[int]) -> Iterator[Sheet]:
        types: Types = {str(place): pa.string() for place in text}
        first, padded_quote = 0, f'{self._layout.separator} "'
        for line, block in self._body():
            if not block or block.isspace():
                continue
            has_quotes = '"' in block
            try:  # Arrow would keep a quote that follows padding as part of the cell
                table = None if has_quotes and padded_quote in block else self._typed(block, types)
            except pa.ArrowInvalid:
                table = None
            if table is None or _has_empty_rows(table):
                table = self._typed(self._tidy(block, line), types)
            if has_quotes and _has_line_breaks(table):
                self._check_quotes(block, line)
            yield Sheet(self, table, first)
            first += len(table)

    def _body(self) -> Iterator[tuple[int, str]]:
        # Each block costs a little for every column, so wide files take larger ones.
        size = lines.BLOCK_SIZE * min(1 + len(self.names) // 600, 8)
        for line, block in lines.text_blocks(self._file, self._encoding, size):
            skip = max(self._first_line - line, 0)
            yield line + skip, "".join(block.split("\n", skip)[skip:])

    def _typed(self, block: str, types: Types) -> pa.Table:
        """Parse in the narrowest types that have fitted so far, widening `types` as needed."""
        if len(types) < len(self.names):
            start = block[: block.find("\n", lines.HEAD_SIZE) + 1 or None]
            self._widen(types, block if '"' in start else start)
        try:
            return self._parse(block, types)
        except pa.ArrowInvalid:
            self._widen(types, block)
        try:
            return self._parse(block, types)
        except pa.ArrowInvalid:  # Arrow infers an integer from 0x1F, but cannot make it a float
            return self._parse(block, dict.fromkeys(self._fields, pa.string()))

    def _widen(self, types: Types, block: str) -> None:
        table = self._parse(block, {key: kind for key, kind in types.items() if is_text(kind)})
        for key, cells in zip(table.column_names, table.columns, strict=True):
            if key in types and is_text(types[key]):
                continue
            if pa.types.is_null(cells.type) or _fits_a_byte(cells):
                types.setdefault(key, pa.uint8())
            else:
                is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
                types[key] = pa.float64() if is_number else CODED_TEXT

    def _parse(self, block: str, types: Types) -> pa.Table:
        data = block.encode() + b"\n"
        all_text = sum(map(is_text, types.values())) >= len(self.names)
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=self._fields,
                block_size=max(len(data) // 4, 1 << 20),
                use_threads=len(data) > 1 << 20,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._layout.separator, newlines_in_values='"' in block
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=BLANKS,
                decimal_point="." if all_text else self.decimal or ".",
                include_columns=self._fields[: len(self.names)],
            ),
        )

    def _tidy(self, block: str, first_line: int) -> str:
        """The block as a strict CSV writer would have saved it."""
        separator, width = self._layout.separator, len(self.names)
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter=separator, lineterminator="\n")
        for line, cells in records(block, separator, first_line):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                if any("\n" in cell for cell in cells):
                    self._check_quotes(block, first_line)
                raise InputError(
                    f"{self.name}, line {line}: {len(cells)} cells, but the first row has {width}. "
                    f"Complete or remove the row, and quote any cell that holds {separator!r}."
                )
            writer.writerow(cells[:width] + [""] * (len(self._fields) - width))
        return tidy.getvalue()

    def _check_quotes(self, block: str, first_line: int) -> None:
        """A cell may span lines, but a quote that was never closed swallows the rows below it."""
        reader = csv.reader(
            io.StringIO(block), delimiter=self._layout.separator, skipinitialspace=True, strict=True
        )
        line = first_line
        try:
            for _ in reader:
                line = first_line + reader.line_num
        except csv.Error:
            raise InputError(
                f'{self.name}, line {line}: a " is not closed at the end of its cell. '
                "Close or remove it."
            ) from None


def unclear_decimal(where: str, value: str) -> InputError:
    return InputError(
        f"{where}: {value!r} may have a decimal mark or a thousands separator. "
        "Pass --decimal . or --decimal , to name the decimal mark."
    )


def _fits_a_byte(cells: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(cells.type):
        return False
    bounds = pc.min_max(cells).as_py()
    return bool(bounds["min"] >= 0 and bounds["max"] < 256)


def _has_line_breaks(table: pa.Table) -> bool:
    text = (cells.cast(pa.string()) for cells in table.itercolumns() if is_text(cells.type))
    return any(pc.any(pc.match_substring(cells, "\n")).as_py() for cells in text)


def _has_empty_rows(table: pa.Table) -> bool:
    empty = np.ones(len(table), bool)
    for cells in table.itercolumns():
        if is_text(cells.type):
            empty &= np.asarray(pc.equal(pc.utf8_trim_whitespace(cells.cast(pa.string())), ""))
        else:
            empty &= np.asarray(cells.is_null())
        if not empty.any():
            return False
    return True
