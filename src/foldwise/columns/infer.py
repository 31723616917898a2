"""Choosing a table's columns from the training rows."""

from collections.abc import Mapping

from foldwise.columns.derivations import Blueprint, Derivation
from foldwise.columns.indicators import OneHot
from foldwise.columns.kinds import Feature, features_of
from foldwise.columns.table import Columns
from foldwise.reading.column import Column
from foldwise.reading.spelling import listed, numbered

_WHOLE_STEPS = ("number", "code", "text", "indicators")


def infer_blueprint(
    names: list[str],
    columns: Mapping[int, Column],
    groups: list[OneHot],
    declared: Mapping[int, str],
    day_first: bool | None,
) -> Blueprint:
    """`columns` are the features among `names`. `declared` says "number" or "category" of some."""
    group_of = {place: group for group in groups for place in group.places}
    found: list[tuple[str, Feature, list[int]]] = []
    for place, column in columns.items():
        if group := group_of.get(place):
            if place == group.places[0]:
                found.append((group.name, Feature("indicators", group.levels), group.places))
        elif not column.is_nested:
            features = features_of(column, declared.get(place), day_first)
            name = column.name or f"column {place + 1}"
            found += [(_named(name, one, features), one, [place]) for one in features]
    unique = numbered([name for name, _, _ in found])
    numbers: dict[str, Derivation] = {}
    categories: dict[str, Derivation] = {}
    for name, (_, feature, places) in zip(unique, found, strict=True):
        (categories if feature.levels else numbers)[name] = feature.at(places)
    levels = [feature.levels for _, feature, _ in found if feature.levels]
    table_columns = Columns(list(numbers), list(categories), levels)
    return Blueprint(table_columns, list(numbers.values()), list(categories.values()), names)


def _named(name: str, feature: Feature, siblings: list[Feature]) -> str:
    is_whole = feature is siblings[0] and feature.step in _WHOLE_STEPS
    return name if is_whole else f"{name}: {feature.step}"


def describe_columns(
    blueprint: Blueprint, columns: Mapping[int, Column], declared: Mapping[int, str]
) -> list[str]:
    made, used = blueprint.derivations, blueprint.places
    levels = dict(zip(blueprint.columns.categories, blueprint.columns.levels, strict=True))
    unused = [column for place, column in columns.items() if place not in used]
    lists = {
        "Numbers": blueprint.columns.numbers,
        "Categories": blueprint.columns.categories,
        "Integers read as both codes and amounts; --categorical or --numeric chooses": [
            name
            for name in made
            if made[name].step == "code"
            if made[name].places[0] not in declared
        ],
        "Categories recovered from 0/1 columns": [
            name for name in made if made[name].step == "indicators"
        ],
        "Left out as constant or never repeating": [c.name for c in unused if not c.is_nested],
        "Left out as lists or records": [column.name for column in unused if column.is_nested],
    }
    notes = [
        f"{title} ({len(found):,}): {listed(found)}" for title, found in lists.items() if found
    ]
    notes += [
        f"Read as blanks in {name!r}: {listed(made[name].blank_words)}"
        for name in made
        if made[name].blank_words
    ]
    merged = [
        name
        for name in levels
        if made[name].step == "text"
        if len(levels[name]) < len(columns[made[name].places[0]].values)
    ]
    if merged:
        notes.append(f"Levels that differ only in case or spacing are merged in {listed(merged)}")
    return notes
