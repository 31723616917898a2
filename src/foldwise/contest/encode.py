"""Turning any file's rows into a table, by a schema."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from foldwise.columns.table import Table
from foldwise.contest.column import Column
from foldwise.contest.indicators import group_codes
from foldwise.contest.levels import look_up, look_up_codes
from foldwise.contest.schema import Recipe, Schema
from foldwise.contest.sheet import Reader, Sheet, by_key, name_key
from foldwise.contest.steps import number_step, text_step
from foldwise.contest.threads import for_columns
from foldwise.errors import InputError


def match_columns(
    names: list[str], target: int | None, header: bool, test: Reader
) -> dict[int, int]:
    """The place in `test` of each training column that it has."""
    if not (header and test.has_header):
        places = list(range(len(names)))
        if target is not None and len(test.names) == len(names) - 1:
            places.remove(target)
        if len(test.names) != len(places):
            raise InputError(
                f"{test.name}: has {len(test.names)} columns and the training file {len(names)}. "
                "Without a header, it needs the same columns in the same order."
            )
        return {place: own for own, place in enumerate(places)}
    ours, theirs = by_key(map(name_key, names)), test.places_by_key
    matched: dict[int, int] = {}
    by_order = []
    for key, places in ours.items():
        exact = {test.names[own]: own for own in theirs.get(key, [])}
        own_names = {names[place]: place for place in places}
        distinct = len(own_names) == len(places) > 1 and len(exact) == len(theirs.get(key, []))
        if distinct and exact.keys() <= own_names.keys():  # such as x and X
            matched |= {own_names[name]: own for name, own in exact.items()}
        elif exact:
            matched |= zip(places, theirs[key], strict=False)
            by_order += [key] if key and max(len(places), len(theirs[key])) > 1 else []
    order = [matched[place] for place in sorted(matched)]
    for key in by_order:
        if len(ours[key]) != len(theirs[key]) or order != sorted(order):
            raise InputError(
                f"{test.name}: several columns are called {names[ours[key][0]]!r}, and the header "
                "differs from the training file's. Rename them, or use the same columns in order."
            )
    return matched


def encode(schema: Schema, sheet: Sheet, columns: Mapping[int, Column]) -> Table:
    """`columns` are the sheet's, keyed by their place in the training file."""
    codes = np.empty((len(sheet), len(schema.categories)), np.int32, "F")
    if (sheet.matrix is None) != (schema.first_index is None):
        raise InputError(
            f"{sheet.reader.name}: only one of it and the training file is LIBSVM text. "
            "Save both in one format."
        )
    if sheet.matrix is not None and schema.first_index is not None:
        width = len(schema.columns.numbers)
        matrix = sheet.matrix[:, schema.first_index : schema.first_index + width]
        matrix.resize(len(sheet), width)
        return Table(matrix, codes, schema.columns)
    numbers = np.empty((len(sheet), len(schema.numbers)), order="F")
    tasks = [
        partial(_put_numbers, out, recipe, columns)
        for out, recipe in zip(numbers.T, schema.numbers, strict=True)
    ] + [
        partial(_put_codes, out, recipe, columns, levels)
        for out, recipe, levels in zip(
            codes.T, schema.categories, schema.columns.levels, strict=True
        )
    ]
    for_columns(tasks, len(sheet))
    return Table(numbers, codes, schema.columns)


def _put_numbers(out: np.ndarray, recipe: Recipe, columns: Mapping[int, Column]) -> None:
    column = columns[recipe.places[0]]
    if recipe.step == "number":
        out[:] = column.numbers()
        return
    column.day_first = recipe.day_first
    numbers = column.derived.pop(recipe.step, None)
    column.spread(number_step(recipe.step, column) if numbers is None else numbers, out)


def _put_codes(
    out: np.ndarray, recipe: Recipe, columns: Mapping[int, Column], levels: list[str]
) -> None:
    if recipe.step == "indicators":
        out[:] = group_codes([columns[place] for place in recipe.places])
        return
    column = columns[recipe.places[0]]
    codes = column.derived.pop(recipe.step, None)
    if codes is None and recipe.step == "code":
        codes = look_up_codes(column, levels)
    elif codes is None:
        codes = look_up(text_step(recipe.step, column), levels)
    column.spread(codes, out)
