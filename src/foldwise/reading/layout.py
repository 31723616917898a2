"""What the first lines of a delimited file show: its separator, and where its table starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from foldwise.reading.numerals import BLANKS

_SEPARATORS = "\t;,|"  # on a tie the earlier wins: commas may be decimal marks
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
_ROWS_SEEN = 50


@dataclass(frozen=True)
class Layout:
    """`rows` are the table's first rows, header included, without empty columns at the right.

    `width` counts those columns too. The header ends on line `lines_above`.
    """

    separator: str
    width: int
    first_line: int
    lines_above: int
    rows: list[list[str]]


def records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each row's first line, last line and cells. Lines count from 1."""
    csv.field_size_limit(2**31 - 1)  # its default is far below a line's limit
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first = 1
    for cells in reader:
        yield first, reader.line_num, cells
        first = reader.line_num + 1


def find_layout(head: str, header: bool) -> Layout:
    separator, width = _separator(head)
    found = _opening(head, separator)
    found = list(dropwhile(lambda row: _is_title(row[2], width, header), found)) or found
    found = found or [(1, 1, [""])]
    rows = [[cell.strip() for cell in cells] for _, _, cells in found]
    if header and _has_row_names(rows):
        rows[0].insert(0, "")
    filled = max(len(rows[0]) - _trailing_blanks(rows), 1)
    first, last, _ = found[0]
    above = last if header else first - 1
    return Layout(separator, max(width, filled), first, above, [row[:filled] for row in rows])


def _opening(head: str, separator: str) -> list[tuple[int, int, list[str]]]:
    filled = (row for row in records(io.StringIO(head), separator) if any(map(str.strip, row[2])))
    return list(islice(filled, _ROWS_SEEN))


def _separator(head: str) -> tuple[str, int]:
    """The separator that gives the most rows one width, and that width."""
    best_share, best = 0.0, (",", 1)
    for separator in filter(head.__contains__, _SEPARATORS):
        widths = Counter(len(cells) for _, _, cells in _opening(head, separator))
        for width, count in widths.most_common():
            if width > 1 and count >= widths[1] and count / widths.total() > best_share:
                best_share, best = count / widths.total(), (separator, width)
    return best


def _is_title(cells: list[str], width: int, header: bool) -> bool:
    filled = sum(bool(cell.strip()) for cell in cells)
    if len(cells) != width:
        return filled <= max(1, width // 2)
    # A spreadsheet pads its title with empty cells. A header has at most its first name blank.
    return header and width > 1 and filled <= max(1, width // 4) and bool(cells[0].strip())


def _has_row_names(rows: list[list[str]]) -> bool:
    """R starts each row with its name, and gives that column no cell in the header."""
    names, *body = rows
    return (
        all(len(row) == len(names) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _trailing_blanks(rows: list[list[str]]) -> int:
    width, blanks = len(rows[0]), 0
    while blanks < width and not any(any(row[width - blanks - 1 : width]) for row in rows):
        blanks += 1
    return blanks


def is_numeral_or_blank(cell: str) -> bool:
    return cell in BLANKS or bool(_NUMERAL.fullmatch(cell))


def starts_with_data(rows: list[list[str]]) -> bool:
    """Whether the first row looks like the rows below it, rather than like their names."""
    body = [row for row in rows[1:] if len(row) == len(rows[0])]
    above_numbers, repeated = [], 0
    for first, *cells in zip(rows[0], *body, strict=True):
        values = set(cells).difference(BLANKS)
        if values and first not in BLANKS and all(map(_NUMERAL.fullmatch, values)):
            if not _NUMERAL.fullmatch(first):
                return False
            above_numbers.append(first)
        repeated += first in values
    if len(above_numbers) > 2 and all(map(str.isdecimal, above_numbers)):
        start = int(above_numbers[0])
        if all(int(name) == start + step for step, name in enumerate(above_numbers)):
            return False  # columns named 0, 1, 2 or by year
    return bool(above_numbers) or repeated > len(rows[0]) / 2
