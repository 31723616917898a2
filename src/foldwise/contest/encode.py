"""Turning any file's rows into a table, by a schema."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from foldwise.contest.column import Column
from foldwise.contest.indicators import group_codes
from foldwise.contest.levels import look_up
from foldwise.contest.schema import Recipe, Schema
from foldwise.contest.sheet import Reader, Sheet, by_key, name_key
from foldwise.contest.steps import number_step, text_step
from foldwise.contest.table import Table
from foldwise.errors import InputError

_SLAB = 64  # columns written at once: one at a time would stride through the whole matrix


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
    codes = np.empty((len(sheet), len(schema.categories)), np.int32)
    if (sheet.matrix is None) != (schema.first_index is None):
        raise InputError(
            f"{sheet.reader.name}: only one of it and the training file is LIBSVM text. "
            "Save both in one format."
        )
    if sheet.matrix is not None and schema.first_index is not None:
        width = len(schema.columns.numbers)
        matrix = sheet.matrix[:, schema.first_index : schema.first_index + width]
        matrix = sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), (len(sheet), width))
        return Table(matrix, codes, schema.columns)
    numbers = np.empty((len(sheet), len(schema.numbers)))
    for start in range(0, len(schema.numbers), _SLAB):
        slab = [_numbers(recipe, columns) for recipe in schema.numbers[start : start + _SLAB]]
        numbers[:, start : start + _SLAB] = np.stack(slab).T
    pairs = list(zip(schema.categories, schema.columns.levels, strict=True))
    for start in range(0, len(pairs), _SLAB):
        slab = [_codes(recipe, columns, levels) for recipe, levels in pairs[start : start + _SLAB]]
        codes[:, start : start + _SLAB] = np.stack(slab).T
    return Table(numbers, codes, schema.columns)


def _numbers(recipe: Recipe, columns: Mapping[int, Column]) -> np.ndarray:
    column = columns[recipe.places[0]]
    if recipe.step == "number":
        return column.numbers()
    column.day_first = recipe.day_first
    numbers = column.derived.pop(recipe.step, None)
    return (number_step(recipe.step, column) if numbers is None else numbers).take(column.rows)


def _codes(recipe: Recipe, columns: Mapping[int, Column], levels: list[str]) -> np.ndarray:
    if recipe.step == "indicators":
        codes = group_codes([columns[place] for place in recipe.places])
        return codes.astype(_narrowest(levels))
    column = columns[recipe.places[0]]
    known = column.derived.pop(recipe.step, None)
    codes = look_up(text_step(recipe.step, column), levels) if known is None else known
    return codes.astype(_narrowest(levels)).take(column.rows)


def _narrowest(levels: list[str]) -> np.dtype:
    """Small codes are quicker to turn from columns into rows."""
    return np.min_scalar_type(-len(levels))
