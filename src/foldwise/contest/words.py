"""Free text, such as a review: which of its commonest words each cell has."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.column import Column

_MIN_MEAN_WORDS = 6
_MIN_CELLS = 10
_MAX_WORDS = 150
_MAX_CODES = 30_000_000


def common_words(column: Column) -> list[str]:
    """Empty if the cells are short. Words in nearly all cells or hardly any tell little."""
    if pc.mean(pc.count_substring(column.values, " ")).as_py() + 1 < _MIN_MEAN_WORDS:
        return []
    words, word, cell = _words(column)
    pairs = np.unique(word.astype(np.int64) * len(column.values) + cell)
    cells = np.bincount(pairs // len(column.values), minlength=len(words))
    useful = np.flatnonzero((cells >= _MIN_CELLS) & (cells < 0.8 * len(column.values)))
    most = min(_MAX_WORDS, _MAX_CODES // len(column.sheet))
    ranked = sorted(zip(-cells[useful], words.take(useful).to_pylist(), strict=True))
    return sorted([text for _, text in ranked if text][:most])


def has_word(column: Column, text: str) -> pa.Array:
    """For each distinct value, "yes" or "no"."""
    words, word, cell = _words(column)
    has = np.zeros(len(column.values), np.int8)
    has[cell[word == words.index(text).as_py()]] = 1
    return pa.array(["no", "yes"]).take(has)


def _words(column: Column) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct words; and for each occurrence, its word and the value that it is in."""
    if "word occurrences" not in column.derived:
        split = pc.split_pattern_regex(pc.utf8_lower(column.values), r"[^\pL\pM\pN]+")
        coded = split.flatten().dictionary_encode()
        places = np.asarray(coded.indices), np.asarray(pc.list_parent_indices(split))
        column.derived["word occurrences"] = coded.dictionary, *places
    return column.derived["word occurrences"]
