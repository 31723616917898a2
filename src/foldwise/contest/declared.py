"""Columns' kinds as the options declare them, or as the training set's other form shows them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from foldwise.columns.indicators import OneHot, find_groups
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.sheet import TableFile
from foldwise.reading.spelling import text_key


@dataclass(frozen=True)
class Declared:
    """`kinds` are "number" or "category", by place."""

    groups: list[OneHot]
    kinds: dict[int, str]
    dropped: set[int]


def declared_kinds(
    columns: Mapping[int, Column], train: TableFile, twin: TableFile | None, settings: Settings
) -> Declared:
    """`columns` are the features. `twin` is the same training set, raw or processed."""
    own = {place: column for place, column in columns.items() if place < len(train.names)}
    pinned = train.places([*settings.numeric, *settings.categorical, *settings.drop])
    groups = find_groups({place: column for place, column in own.items() if place not in pinned})
    if twin and len(twin.names) < len(train.names):
        groups = _named_after(twin, groups, own)
    known = {text_key(column.name): [at] for at, column in columns.items() if at not in own}
    known |= {text_key(group.name): group.places for group in groups}

    def places(names: tuple[str, ...], option: str) -> set[int]:
        found = (known.get(text_key(name)) or [train.require(name, option)] for name in names)
        return {place for some in found for place in some}

    numeric = places(settings.numeric, "--numeric")
    categorical = places(settings.categorical, "--categorical")
    if both := numeric & categorical & set(columns):
        name = columns[min(both)].name
        raise InputError(f"{name!r} is both --numeric and --categorical. Keep one.")
    kinds = _kinds_shown_by(twin, own) if twin and len(twin.names) > len(train.names) else {}
    kinds |= dict.fromkeys(numeric, "number") | dict.fromkeys(categorical, "category")
    return Declared(groups, kinds, places(settings.drop, "--drop"))


def _kinds_shown_by(processed: TableFile, columns: Mapping[int, Column]) -> dict[int, str]:
    """A processed header keeps the names of numbers, and has a category's levels instead."""
    keys = set(processed.keys)
    return {
        place: "category"
        for place, column in columns.items()
        if text_key(column.name) not in keys and text_key(column.values[0]) in keys
    }


def _named_after(
    raw: TableFile, groups: list[OneHot], columns: Mapping[int, Column]
) -> list[OneHot]:
    """Give groups the names of the raw columns in their places, if the two forms line up."""
    grouped = {place for group in groups for place in group.places}
    keys = {at: text_key(column.name) for at, column in columns.items() if at not in grouped}
    anchors = [place for place, key in keys.items() if key in raw.keys]
    singles = [place for place in keys if place in anchors or list(columns[place].values) != ["0"]]
    starts = sorted(singles + [group.places[0] for group in groups])
    for offset in range(len(raw.names) - len(starts) + 1):  # past the id and the target
        paired = dict(zip(starts, range(offset, len(raw.names)), strict=False))
        if anchors and all(raw.keys[paired[place]] == keys[place] for place in anchors):
            return [replace(group, name=raw.names[paired[group.places[0]]]) for group in groups]
    return groups
