"""CSV files and their relatives, read by `pandas.read_csv`."""

import io
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.layout import find_layout, records, starts_with_data
from foldwise.reading.limits import check_limit
from foldwise.reading.numerals import BLANKS, UNCLEAR_DECIMAL, decimal_mark, is_ambiguous
from foldwise.reading.row_faults import check_rows
from foldwise.reading.sheet import Sheet, TableFile, stacked
from foldwise.reading.sources import LimitedText

Opener = Callable[[], AbstractContextManager[LimitedText]]

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)([.,]\d+)?([eE][+-]?\d+)?")  # so not 007
_CLEAR_POINT = re.compile(r"(?m)(^|,) *-?(0\.\d+|\d+\.(\d\d?|\d{4,}))(,|$)")  # so not 1.234
_PARSED_BY_PANDAS = re.compile(r"(?i)[-+.,\d]+(e[-+]?\d+)?|[-+]?inf(inity)?|true|false")
# Before 3.1, pandas by default rounds the last of 17 digits wrongly.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _OLD_PANDAS else {}


class DelimitedFile(TableFile):
    """`head` is the start of the text. With `header=None`, a header is expected and checked."""

    def __init__(
        self, name: str, opener: Opener, head: str, header: bool | None, decimal: str | None
    ) -> None:
        self.name, self.has_header = name, header is not False
        self._opener, self._head = opener, head
        self._layout = layout = find_layout(head, self.has_header)
        first = layout.rows[0]
        check_limit(name, "columns", len(first))
        if header is None and self.starts_with_data:
            raise InputError(
                f"{name}, line {layout.first_line}: looks like data, not column names. "
                "Pass --no-header if the file has no header, or --header if these are the names."
            )
        self.names = first if self.has_header else [f"column {n + 1}" for n in range(len(first))]
        self.decimal = decimal or self._decimal_shown()
        if not self.decimal and layout.separator != ",":
            # Semicolons hint at decimal commas: is 1.234 then a thousand?
            self.unclear_marks = ",." if layout.separator == ";" else ","

    @property
    def starts_with_data(self) -> bool:
        return starts_with_data(self._layout.rows)

    def _decimal_shown(self) -> str | None:
        separator = self._layout.separator
        if separator == "," and not re.search(r'"[^"A-Za-z\n]*\d,\d[^",\n]*"', self._head):
            return "." if _CLEAR_POINT.search(self._head) else None  # no number has a comma
        body = islice(io.StringIO(self._head), self._layout.lines_above, None)
        distinct = {cell.strip() for _, _, row in records(body, separator) for cell in row}
        cells = np.array(sorted(distinct), object)
        mark = decimal_mark(cells)
        if (separator, mark) == (",", ",") and (unclear := is_ambiguous(cells, ".")).any():
            raise InputError(f"{self.name}: {cells[unclear][0]!r} {UNCLEAR_DECIMAL}.")
        return mark

    def position(self, row: int) -> str:
        above = self._layout.lines_above
        with self._opener() as text:
            found = records(islice(text.lines(), above, None), self._layout.separator)
            lines = (
                first
                for first, _, cells in found
                if self._layout.width == 1 or len(cells) > 1 or "".join(cells).strip()
            )
            return f"line {above + next(islice(lines, row, None), row + 1)}"

    def chunks(self, text: Collection[int], rows: int) -> Iterator[Sheet]:
        """Empty rows at the end are padding. Others are kept, as they may be rows of blanks."""
        waiting: list[Sheet] = []
        found = False
        for frame in self._frames(text, rows):
            sheet = Sheet(self, _narrowed(frame))
            if not sheet.is_empty.all():
                end = np.flatnonzero(~sheet.is_empty)[-1] + 1
                yield stacked([*waiting, sheet if end == len(sheet) else sheet.take(slice(end))])
                found, waiting, sheet = True, [], sheet.take(slice(end, None))
            waiting += [sheet] if len(sheet) else []
        if not found:
            raise self.no_rows()

    def _frames(self, text: Collection[int], rows: int) -> Iterator[pd.DataFrame]:
        layout, places = self._layout, range(len(self.names))
        # Padding is kept where every cell is wanted as written, unless it hides a quote.
        keeps_padding = len(text) == len(places) and f'{layout.separator} "' not in self._head
        words, numerals = self._columns_of_text()
        text = {*text, *numerals}
        blanks: dict[Any, list[str]] = {at: BLANKS for at in places if at not in text | words}
        with self._opener() as stream:
            body: Any = _Body(stream, layout.lines_above, layout.separator, len(places))
            read = partial(
                pd.read_csv,
                body,
                sep=layout.separator,
                usecols=places,
                index_col=False,
                dtype=dict.fromkeys(text, str),
                keep_default_na=False,
                na_values=blanks,
                decimal=self.decimal or ".",
                skipinitialspace=not keeps_padding,
                skip_blank_lines=layout.width > 1,
                chunksize=rows,
                low_memory=len(places) < 1000,  # its small pieces each pay for every column
                **_EXACT_FLOATS,
            )
            frames = self._parsed(read)
            while (frame := self._parsed(partial(next, frames, None))) is not None:
                frame.columns = pd.RangeIndex(len(places))
                yield frame
        if not body.is_regular:
            self._check_rows()

    def _parsed(self, step: Callable[[], Any]) -> Any:
        try:  # a column of mixed types needs no warning: it is read again, or cell by cell
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                return step()
        except pd.errors.ParserError as error:
            self._check_rows()
            raise InputError(f"{self.name}: cannot be read as a table: {error}") from None

    def _columns_of_text(self) -> tuple[set[int], set[int]]:
        """The columns that start with words, and those that pandas must be told are not numbers.

        Such are the first, which is often the id, and any with cells like 007.
        """
        if "." in self.unclear_marks:
            return set(), set(range(len(self.names)))
        words: set[int] = set()
        numerals = {0}
        for place, cells in enumerate(zip_longest(*self._layout.rows[self.has_header :])):
            for cell in set(filter(None, cells)).difference(BLANKS):
                if not _PLAIN_NUMBER.fullmatch(cell):
                    (numerals if _PARSED_BY_PANDAS.fullmatch(cell) else words).add(place)
        return words, numerals

    def _check_rows(self) -> None:
        with self._opener() as text:
            check_rows(self.name, text.lines(), self._layout)


class _Body(io.TextIOBase):
    """A file's rows under a plain header of our own, as pandas is to read them.

    If every line is regular, with the right separators and none of them quoted, no row needs a
    closer look.
    """

    def __init__(self, stream: LimitedText, lines_above: int, separator: str, width: int) -> None:
        for _ in range(lines_above):
            stream.readline()
        self._stream = stream
        self._header = separator.join(map(str, range(width))) + "\n"
        self._cell_bytes = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))
        self._regular_line = (separator * (width - 1) + "\n").encode()
        self.is_regular = True

    def read(self, size: int | None = -1, /) -> str:
        # pandas keeps any bytes beyond `size`, and copies them again at every read.
        text = self._stream.read(size and size // 4)
        if self.is_regular and (lines := text.strip("\n")):
            outline = f"{lines}\n".encode().translate(None, self._cell_bytes).replace(b'""', b"")
            self.is_regular = outline == self._regular_line * outline.count(b"\n")
        header, self._header = self._header, ""
        return header + text


def _narrowed(frame: pd.DataFrame) -> pd.DataFrame:
    """Small integers in a byte each: hundreds of 0/1 columns would otherwise fill the memory."""
    integers = frame.select_dtypes(np.int64)
    if integers.shape[1] < 100 or frame.empty:  # too little to gain
        return frame
    values = integers.to_numpy()
    fits = values.view(np.uint64).max(axis=0) < 256
    small = pd.DataFrame(values.astype(np.uint8)[:, fits], frame.index, integers.columns[fits])
    return pd.concat([frame.drop(columns=small.columns), small], axis=1)
