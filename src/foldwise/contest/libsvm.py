"""The reader of LIBSVM text: `label index:value index:value ...`, kept sparse."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest import lines
from foldwise.contest.limits import check_limit
from foldwise.contest.numerals import matches
from foldwise.contest.sheet import Part, Reader, Sheet
from foldwise.contest.sources import File
from foldwise.errors import InputError

_PAIR = r"\d{1,18}:[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_IGNORED = re.compile(r"#.*|\bqid:\S*")


def is_libsvm(head: str) -> bool:
    """Whether the file starts with rows of pairs. Rows of all zeros have only their label."""
    rows = (_without_comments(row).split(None, 2)[:2] for row in head.split("\n"))
    for words in islice(filter(None, rows), 100):
        if re.fullmatch(_PAIR, words[-1]) and not re.search("[,;|]", words[0]):
            return True
        if len(words) > 1 or not re.fullmatch(r"[+-]?[\d.]+", words[0]):
            break
    return False


def _without_comments(text: str) -> str:
    return _IGNORED.sub("", text) if "#" in text or "q" in text else text


class LibsvmReader(Reader):
    has_header = False

    def __init__(self, file: File, encoding: str) -> None:
        self.name, self.names = str(file), ["label"]
        self._file, self._encoding = file, encoding

    def position(self, row: int) -> str:
        rows = (
            line
            for start, block in lines.with_line_numbers(self._text())
            for line, text in enumerate(_without_comments(block).split("\n"), start)
            if text.strip()
        )
        return f"line {next(islice(rows, row, None))}"

    def parts(self, text: Collection[int], only: Collection[int]) -> Iterator[Part]:
        first = 0
        for block in self._text():
            rows = pc.utf8_trim_whitespace(pa.array(_without_comments(block).split("\n")))
            rows = rows.filter(pc.not_equal(rows, ""))
            if len(rows):
                yield partial(self._parse, rows, first)
                first += len(rows)

    def _text(self) -> Iterator[str]:
        return lines.text_blocks(self._file, self._encoding, lines.BLOCK_SIZE)

    def _parse(self, rows: pa.Array, first: int) -> Sheet:
        from scipy import sparse  # slow to import, and only LIBSVM text needs it

        words = pc.ascii_split_whitespace(rows)
        starts, words = np.asarray(words.offsets), words.values
        leading = words.take(starts[:-1])
        labelled = ~np.asarray(pc.match_substring(leading, ":"))
        is_pair = np.ones(len(words), bool)
        is_pair[starts[:-1][labelled]] = False
        pairs = words.filter(is_pair)
        row_starts = starts - np.append(0, np.cumsum(labelled))

        def fault(wrong: np.ndarray, cause: str) -> InputError:
            pair = int(wrong.argmax())
            row = first + int(np.searchsorted(row_starts, pair, "right")) - 1
            return InputError(
                f"{self.name}, {self.position(row)}: {pairs[pair].as_py()!r} {cause}. Correct it."
            )

        try:
            indices, values = _split_pairs(pairs)
        except ValueError:
            raise fault(~matches(pairs, f"^{_PAIR}$"), "is not index:number") from None
        if not np.isfinite(values).all():
            raise fault(~np.isfinite(values), "is not finite")
        width = int(indices.max(initial=0)) + 1
        check_limit(self.name, "sparse columns", width - 1)
        matrix = sparse.csr_array(
            (values, indices.astype(np.int32), row_starts.astype(np.int32)), (len(rows), width)
        )
        if not matrix.has_canonical_format:
            cells = np.repeat(np.arange(len(rows)), np.diff(row_starts)) * width + indices
            repeated = np.ones(len(cells), bool)
            repeated[np.unique(cells, return_index=True)[1]] = False
            if repeated.any():
                raise fault(repeated, "repeats an index")
            matrix.sort_indices()
        return Sheet(self, pa.table({"0": pc.if_else(labelled, leading, "")}), first, matrix)


def _split_pairs(pairs: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct pair is parsed once: in most files few are."""
    coded = pairs.dictionary_encode()
    halves = pc.split_pattern(coded.dictionary, ":", max_splits=1)
    indices = pc.list_element(halves, 0).cast(pa.uint64()).cast(pa.int64())
    values = pc.list_element(halves, 1).cast(pa.float64())
    rows = np.asarray(coded.indices)
    return np.asarray(indices)[rows], np.asarray(values)[rows]
