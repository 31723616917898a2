"""Comparing and showing the names of columns and levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache
from itertools import takewhile
from typing import TypeVar

_IDLE_GAP = re.compile(r" (?:(?<!\d )|(?!\d))")  # not between digits: 1_12 is not 11_2

Key = TypeVar("Key", bound=Hashable)


@lru_cache(1 << 16)  # a level is looked up several times
def level_key(text: str) -> str:
    """What spellings of a level share, whatever their letter case, spacing and final full stop."""
    key = " ".join(unicodedata.normalize("NFKD", text).lower().split())
    return key[:-1] if key.endswith(".") and key[-2:-1] not in ("", ".") else key


def text_key(name: str) -> str:
    """The same for a column's name, in which spaces and underscores do not count at all."""
    return _IDLE_GAP.sub("", level_key(name.replace("_", " ")))


def places_by_key(keys: Iterable[Key]) -> dict[Key, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return dict(places)


def numbered(names: list[str]) -> list[str]:
    """Tell repeated names apart: a, a (2), a (3)."""
    unique: dict[str, None] = {}
    uses = Counter(set(names))
    for name in names:
        candidate = name
        while candidate in unique:
            uses[name] += 1
            candidate = f"{name} ({uses[name]})"
        unique[candidate] = None
    return list(unique)


def common_prefix(names: list[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)


def listed(names: Collection[str], most: int = 8) -> str:
    shown = ", ".join(map(repr, list(names)[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
