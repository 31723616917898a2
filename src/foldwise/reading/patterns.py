r"""Regular expressions over arrays of text. Arrow runs them, as it knows classes such as \pL."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def matches(values: np.ndarray, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(pa.array(values, pa.large_string()), pattern))


def replaced(values: np.ndarray, pattern: str, replacement: str) -> np.ndarray:
    texts = pa.array(values, pa.large_string())
    return np.array(pc.replace_substring_regex(texts, pattern, replacement), object)


def extract(values: np.ndarray, pattern: str) -> dict[str, np.ndarray]:
    """Each named group's text in each value, or "" where there is none."""
    found = pc.extract_regex(pa.array(values, pa.large_string()), pattern)
    return {
        group.name: np.array(texts.fill_null(""), object)
        for group, texts in zip(found.type, found.flatten(), strict=True)
    }
