"""Finding the rows of a delimited file that pandas would misread in silence.

It pads a short row with blanks, and lets a stray quote swallow the rows below it.
"""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice

from foldwise.errors import InputError
from foldwise.reading.layout import Layout, is_numeral_or_blank, records


def check_rows(name: str, lines: Iterable[str], layout: Layout) -> None:
    separator, width = layout.separator, len(layout.rows[0])
    own_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in islice(lines, layout.lines_above, None):
            own_lines.append(line)
            yield line

    for first, _, cells in records(remembered(), separator):
        fault = None
        if (len(own_lines) > 1 or "".join(cells[-1:]).endswith("\n")) and (
            _is_unclosed(own_lines, separator) or _are_rows(own_lines, layout)
        ):
            fault = 'a " is not closed at the end of its cell. Close or remove it'
        elif len(cells) != width and any(map(str.strip, cells[width:] or cells)):
            fault = (
                f"{len(cells)} cells, but the first row has {width}. Complete or remove the row, "
                f"and quote any cell that holds {separator!r}"
            )
        if fault:
            raise InputError(f"{name}, line {layout.lines_above + first}: {fault}.")
        own_lines.clear()


def _is_unclosed(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _are_rows(lines: list[str], layout: Layout) -> bool:
    """Whether the lines of one quoted cell are rows, as between `"big sale` and `screen 15"`."""
    body = [row for row in layout.rows[1:] if len(row) == len(layout.rows[0])]
    columns = dict(enumerate(zip(*body, strict=True)))
    numeric = [at for at, own in columns.items() if any(own) and all(map(is_numeral_or_blank, own))]
    rows = [line.split(layout.separator) for line in lines if line.strip()]
    fitting = [
        row
        for row in rows
        if len(row) == layout.width and all(is_numeral_or_blank(row[at].strip()) for at in numeric)
    ]
    has_levels = any(all(row[at].strip() in own for row in fitting) for at, own in columns.items())
    # With no numbers or levels to go by, a few lines of prose may have the right commas by chance.
    return len(fitting) >= max(0.8 * len(rows), 2 if numeric or has_levels else 4)
