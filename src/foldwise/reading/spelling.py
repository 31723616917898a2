"""Comparing and showing the names of columns and levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import takewhile
from typing import TypeVar

_IDLE_GAP = re.compile(r" (?:(?<!\d )|(?!\d))")  # not between digits: 1_12 is not 11_2

Key = TypeVar("Key", bound=Hashable)


def text_key(text: str) -> str:
    """What spellings of a name or a level share, whatever their case, gaps and final full stop."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("_", " ")
    key = " ".join(plain.split())
    if " " in key:
        key = _IDLE_GAP.sub("", key)
    return key.removesuffix(".") or text.strip()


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
