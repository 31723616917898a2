"""LIBSVM text: `label index:value index:value ...`, kept sparse."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.limits import check_limit
from foldwise.reading.patterns import extract
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.sources import File, open_text

_PAIR = r"(?P<index>\d{1,18}):(?P<value>[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf|nan))"
_IGNORED = re.compile(r"#.*|\bqid:\S*")
_MOST_ROWS = 10_000  # at a time: each pair is a Python string until it is parsed

Row = tuple[int, list[str]]


def _rows(lines: Iterable[str]) -> Iterator[Row]:
    """Each row's line and words."""
    for number, line in enumerate(lines, 1):
        if words := (_IGNORED.sub("", line) if "#" in line or "q" in line else line).split():
            yield number, words


def is_libsvm(head: str) -> bool:
    """Whether the file starts with rows of pairs. Rows of all zeros have only their label."""
    for _, words in islice(_rows(head.split("\n")), 100):
        if re.fullmatch(_PAIR, words[:2][-1]) and not re.search("[,;|]", words[0]):
            return True
        if len(words) > 1 or not re.fullmatch(r"[+-]?[\d.]+", words[0]):
            break
    return False


class LibsvmFile(TableFile):
    has_header = False
    is_typed = True

    def __init__(self, file: File, encoding: str) -> None:
        self.name, self.names = str(file), ["label"]
        self._file, self._encoding = file, encoding

    def position(self, row: int) -> str:
        with open_text(self._file, self._encoding) as text:
            return f"line {next(islice(_rows(text.lines()), row, None))[0]}"

    def chunks(self, text: Collection[int], rows: int) -> Iterator[Sheet]:
        first = 0
        with open_text(self._file, self._encoding) as stream:
            found = _rows(stream.lines())
            while chunk := list(islice(found, min(rows, _MOST_ROWS))):
                yield self._parse(chunk, first)
                first += len(chunk)

    def _parse(self, rows: list[Row], first: int) -> Sheet:
        from scipy import sparse  # slow to import, and only LIBSVM text needs it

        labels = ["" if ":" in words[0] else words.pop(0) for _, words in rows]
        row_of = np.repeat(np.arange(len(rows)), [len(words) for _, words in rows])
        pairs = np.array(list(chain.from_iterable(words for _, words in rows)), object)

        def refuse(wrong: np.ndarray, cause: str) -> None:
            if wrong.any():
                line, pair = rows[row_of[wrong.argmax()]][0], pairs[wrong.argmax()]
                raise InputError(f"{self.name}, line {line}: {pair!r} {cause}. Correct it.")

        places, distinct = pd.factorize(pairs)  # in most files, few pairs are distinct
        halves = extract(distinct, f"^{_PAIR}$")
        refuse((halves["index"] == "")[places], "is not index:number")
        indices = halves["index"].astype(np.int64)[places]
        values = halves["value"].astype(float)[places]
        refuse(~np.isfinite(values), "is not finite")
        width = int(indices.max(initial=0)) + 1
        check_limit(self.name, "sparse columns", width - 1)
        refuse(pd.Index(row_of * width + indices).duplicated(), "repeats an index")
        cells = row_of.astype(np.int32), indices.astype(np.int32)
        matrix = sparse.csr_array((values, cells), (len(rows), width))
        frame = pd.DataFrame({0: labels}, pd.RangeIndex(first, first + len(rows)), dtype=object)
        return Sheet(self, frame, matrix)
