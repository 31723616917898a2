"""Text as a bag of words: which of a column's commonest words each cell has.

Scripts that put no spaces between words are cut into characters and pairs of them instead.
"""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.reading.column import Column
from foldwise.reading.patterns import matches

HAS, CONTAINS = "has ", "contains "  # steps, each followed by what it looks for

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_FEWEST_CELLS = 10
_MOST_WORDS = 150
_MOST_CODES = 30_000_000  # rows times words, at 4 bytes each
_PROSE_WORDS = 6


def word_steps(column: Column) -> list[str]:
    """Steps for the commonest words. Those in nearly all cells or hardly any tell little."""
    places, word, cell = _occurrences(column)
    words, size = np.array(list(places), object), len(column.values)
    is_unspaced = np.zeros(len(words), bool)
    if not all(map(str.isascii, words)):
        is_unspaced = matches(words, _UNSPACED)
    if len(word) < 1.5 * size and not is_unspaced.any():
        return []
    is_prose = len(word) >= _PROSE_WORDS * size
    counts = np.bincount(word, minlength=len(words))
    cells = Counter(
        {
            HAS + words[at]: counts[at]
            for at in np.flatnonzero((counts >= _FEWEST_CELLS) & ~is_unspaced)
            if is_prose or not words[at].isdigit()
        }
    )
    runs = zip(cell[is_unspaced[word]], words[word[is_unspaced[word]]], strict=True)
    pieces = {(at, piece) for at, run in runs for piece in _characters_and_pairs(run)}
    cells.update(CONTAINS + piece for _, piece in pieces)
    # Short text is often names, of which the rarer ones are only noise.
    fewest = _FEWEST_CELLS if is_prose else np.clip(0.03 * size, _FEWEST_CELLS, 30)
    useful = sorted((-count, step) for step, count in cells.items() if fewest <= count < 0.8 * size)
    return sorted(step for _, step in useful[: min(_MOST_WORDS, _MOST_CODES // len(column))])


def has_word(step: str, column: Column) -> np.ndarray:
    """Whether each of the column's distinct values has the step's word."""
    if step.startswith(CONTAINS):
        piece = step.removeprefix(CONTAINS)
        return np.array([piece in value.lower() for value in column.values])
    places, word, cell = _occurrences(column)
    found = np.zeros(len(column.values), bool)
    found[cell[word == places.get(step.removeprefix(HAS), -1)]] = True
    return found


def _characters_and_pairs(run: str) -> list[str]:
    return [*run, *(run[start : start + 2] for start in range(len(run) - 1))]


def _occurrences(column: Column) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
    """The distinct words' places; and for each word of each distinct value, its place in both."""
    if "occurrences" not in column.memo:
        text = pc.utf8_lower(pa.array(column.values, pa.large_string()))
        split = pc.split_pattern_regex(text, r"[^\pL\pM\pN]+")
        coded = split.flatten().dictionary_encode()
        places = {word: place for place, word in enumerate(np.array(coded.dictionary, object))}
        word, cell = np.asarray(coded.indices, np.int64), np.asarray(pc.list_parent_indices(split))
        word, cell = np.divmod(pd.unique(word * len(text) + cell), len(text))
        filled = word != places.get("", -1)
        column.memo["occurrences"] = places, word[filled], cell[filled]
    return column.memo["occurrences"]
