"""What the first lines of a delimited file show: its separator, and where its table starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, islice

from foldwise.contest.limits import LIMITS
from foldwise.contest.numerals import BLANKS

_SEPARATORS = "\t;,|"  # on a tie the earlier wins: commas may be decimal marks
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
_ROWS_SEEN = 50


@dataclass(frozen=True)
class Layout:
    """`rows` are the table's first rows, header included, without empty columns at the right."""

    separator: str
    width: int
    first_lines: tuple[int, int]  # where the first two rows start
    rows: list[list[str]]


def records(text: str, separator: str, line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, cells) for each row that is not empty."""
    csv.field_size_limit(LIMITS["characters in a line"])
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = line
    for cells in reader:
        if any(map(str.strip, cells)):
            yield start, cells
        start = line + reader.line_num


def find_layout(head: str, header: bool) -> Layout:
    best: tuple[float, str, int] = (0, ",", 1)
    opening = cache(lambda separator: list(islice(records(head, separator), _ROWS_SEEN)))
    for separator in filter(head.__contains__, _SEPARATORS):
        widths = Counter(len(cells) for _, cells in opening(separator))
        for width, count in widths.most_common():
            if width > 1 and count >= widths[1] and count / widths.total() > best[0]:
                best = (count / widths.total(), separator, width)
    _, separator, width = best
    found = opening(separator)
    found = list(dropwhile(lambda row: _is_title(row[1], width, header), found)) or found
    rows = [[cell.strip() for cell in cells] for _, cells in found] or [[""]]
    filled = max(len(rows[0]) - _trailing_blanks(rows), 1)
    lines = [line for line, _ in found[:2]] + [head.count("\n") + 2] * 2
    return Layout(separator, width, (lines[0], lines[1]), [row[:filled] for row in rows])


def _is_title(cells: list[str], width: int, header: bool) -> bool:
    filled = sum(bool(cell.strip()) for cell in cells)
    if len(cells) != width:
        return filled <= max(1, width // 2)
    # A spreadsheet pads its title with empty cells. A header has at most its first name blank.
    return header and width > 1 and filled <= max(1, width // 4) and bool(cells[0].strip())


def _trailing_blanks(rows: list[list[str]]) -> int:
    width, blanks = len(rows[0]), 0
    while blanks < width and not any(any(row[width - blanks - 1 : width]) for row in rows):
        blanks += 1
    return blanks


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
