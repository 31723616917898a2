"""Choosing a table's columns from the training rows."""

from dataclasses import replace
from functools import partial

from foldwise.columns.table import Columns
from foldwise.contest.column import Column
from foldwise.contest.indicators import Group, find_groups
from foldwise.contest.kinds import Feature, features_of
from foldwise.contest.schema import Recipe, Schema
from foldwise.contest.sheet import Reader, Sheet, listed, name_key, numbered
from foldwise.contest.threads import for_columns
from foldwise.errors import InputError
from foldwise.options import Settings


def infer_schema(
    bare: Schema,
    columns: list[Column],
    train: Reader,
    twin: Reader | None,
    settings: Settings,
    notes: list[str],
) -> Schema:
    """Give `bare` its table columns.

    `twin` is the same training set in its other form, raw or processed, if that is at hand.
    """
    pinned = train.places([*settings.numeric, *settings.categorical, *settings.drop])
    groups = find_groups([column for column in columns if column.place not in pinned])
    if twin and len(twin.names) < len(train.names):
        groups = _named_after(twin, groups, columns)
    by_name = {name_key(group.name): group.places[0] for group in groups}

    def places(names: tuple[str, ...], option: str) -> set[int]:
        known = [name for name in names if name_key(name) not in by_name]
        return {train.require(name, option) for name in known} | {
            by_name[name_key(name)] for name in names if name not in known
        }

    numeric = places(settings.numeric, "--numeric")
    categorical = places(settings.categorical, "--categorical")
    dropped = places(settings.drop, "--drop")
    if both := numeric & categorical:
        raise InputError(
            f"{train.names[min(both)]!r} is both --numeric and --categorical. Keep one."
        )
    declared = _kinds_shown_by(twin, columns) if twin and len(twin.names) > len(train.names) else {}
    declared |= dict.fromkeys(numeric, "number") | dict.fromkeys(categorical, "category")

    group_of = {place: group for group in groups for place in group.places}

    def features_at(column: Column) -> list[Feature]:
        if (group := group_of.get(column.place)) is None:
            return features_of(column, declared.get(column.place))
        whole = Feature(group.name, Recipe("indicators", group.places), group.levels)
        return [whole] if column.place == group.places[0] else []

    kept = [column for column in columns if column.place not in dropped]
    rows = len(kept[0].sheet) if kept else 0
    found = for_columns([partial(features_at, column) for column in kept], rows)
    features = [feature for own in found for feature in own]
    unused = [
        column.name
        for column, own in zip(kept, found, strict=True)
        if not own and column.place not in group_of
    ]
    if not features:
        raise InputError(
            f"{train.name}: no column is left to learn from, as each is constant, an id, dropped "
            "or missing from the test file. Check the files, --target and --drop."
        )
    notes += _describe(features, unused, declared)
    spellings = {column.place: len(column.values) for column in columns if column.is_text}
    wholes = [f for f in features if f.recipe.step == "text" and f.levels is not None]
    if merged := [f.name for f in wholes if len(f.levels or []) < spellings[f.recipe.places[0]]]:
        notes.append(f"Levels that differ only in case or spacing are merged in {listed(merged)}")
    return _with_features(bare, features)


def sparse_schema(bare: Schema, sheet: Sheet, settings: Settings, notes: list[str]) -> Schema:
    """A LIBSVM file's columns are all numbers, named by their index."""
    assert sheet.matrix is not None
    if settings.categorical or settings.drop:
        raise InputError(
            f"{sheet.reader.name}: LIBSVM text is read whole, as numbers. "
            "Remove --categorical and --drop."
        )
    first = 0 if (sheet.matrix.indices == 0).any() else 1
    names = [f"feature {index}" for index in range(first, sheet.matrix.shape[1])]
    notes.append(f"Numbers ({len(names):,}): kept sparse")
    return replace(bare, columns=Columns(names, [], []), first_index=first)


def _with_features(bare: Schema, features: list[Feature]) -> Schema:
    named = dict(zip(numbered([feature.name for feature in features]), features, strict=True))
    numbers = {name: f.recipe for name, f in named.items() if f.levels is None}
    categories = {name: f.recipe for name, f in named.items() if f.levels is not None}
    levels = [feature.levels for feature in features if feature.levels is not None]
    return replace(
        bare,
        columns=Columns(list(numbers), list(categories), levels),
        numbers=list(numbers.values()),
        categories=list(categories.values()),
    )


def _kinds_shown_by(processed: Reader, columns: list[Column]) -> dict[int, str]:
    """A processed header keeps the names of numbers, and has a category's levels instead."""
    keys = set(processed.keys)
    return {
        column.place: "category"
        for column in columns
        if name_key(column.name) not in keys and name_key(column.values[0].as_py()) in keys
    }


def _named_after(raw: Reader, groups: list[Group], columns: list[Column]) -> list[Group]:
    """Give groups the names of the raw columns in their places, if the two forms line up."""
    keys, raw_keys = columns[0].sheet.reader.keys, set(raw.keys)
    grouped = {place for group in groups for place in group.places}
    singles = [
        column.place
        for column in columns
        if column.place not in grouped
        and (keys[column.place] in raw_keys or column.numbers().any())
    ]
    starts = sorted(singles + [group.places[0] for group in groups])
    for offset in range(len(raw.names) - len(starts) + 1):  # past the id and the target
        paired = dict(zip(starts, range(offset, len(raw.names)), strict=False))
        anchors = [place for place in singles if keys[place] in raw_keys]
        if anchors and all(raw.keys[paired[place]] == keys[place] for place in anchors):
            return [replace(group, name=raw.names[paired[group.places[0]]]) for group in groups]
    return groups


def _describe(features: list[Feature], unused: list[str], declared: dict[int, str]) -> list[str]:
    numbers = [feature.name for feature in features if feature.levels is None]
    categories = [feature.name for feature in features if feature.levels is not None]
    codes = [
        f.name for f in features if f.recipe.step == "code" and f.recipe.places[0] not in declared
    ]
    groups = [f.name for f in features if f.recipe.step == "indicators"]
    lists = {
        "Numbers": numbers,
        "Categories": categories,
        "Integer codes read as categories; --numeric overrides": codes,
        "Categories recovered from 0/1 columns": groups,
        "Left out as constant or never repeating": unused,
    }
    return [f"{title} ({len(names):,}): {listed(names)}" for title, names in lists.items() if names]
