"""How each table column is made from a file's columns, and making it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from foldwise.columns.indicators import group_codes
from foldwise.columns.levels import code_names, find_levels, look_up, look_up_codes
from foldwise.columns.steps import DATE, DATE_STEPS, date_step, number_step, text_step
from foldwise.columns.table import UNSEEN, Columns, Table
from foldwise.columns.words import CONTAINS, HAS, has_word
from foldwise.reading.column import Column
from foldwise.reading.notation import Notation, read_numbers, with_day_order, with_scale
from foldwise.reading.spelling import level_key


@dataclass(frozen=True)
class Derivation(Notation):
    """One table column: a `step` applied to the file's column at `places[0]`.

    The step "indicators" has one place for each level. Places index `Blueprint.names`.
    """

    step: str
    places: list[int]

    @property
    def needs_text(self) -> bool:
        """Whether pandas would lose something by making numbers of the cells."""
        return self.step not in ("number", "indicators") or self.decimal == ","


@dataclass(frozen=True)
class Blueprint:
    """A table's `columns`, and how each is made from the columns called `names`."""

    columns: Columns
    numbers: list[Derivation]
    categories: list[Derivation]
    names: list[str]

    @cached_property
    def derivations(self) -> dict[str, Derivation]:
        names = self.columns.numbers + self.columns.categories
        return dict(zip(names, self.numbers + self.categories, strict=False))

    @property
    def places(self) -> set[int]:
        return {place for made in self.numbers + self.categories for place in made.places}

    def source_of(self, name: str) -> str:
        """What --drop calls the column behind the table column `name`."""
        made = self.derivations.get(name)
        if made is None or made.step == "indicators":
            return name
        return self.names[made.places[0]] or name

    def without(self, unwanted: Collection[str]) -> Self:
        numbers = [at for at, name in enumerate(self.columns.numbers) if name not in unwanted]
        kept = [at for at, name in enumerate(self.columns.categories) if name not in unwanted]
        columns = Columns(
            [self.columns.numbers[at] for at in numbers],
            [self.columns.categories[at] for at in kept],
            [self.columns.levels[at] for at in kept],
        )
        return replace(
            self,
            columns=columns,
            numbers=[self.numbers[at] for at in numbers],
            categories=[self.categories[at] for at in kept],
        )

    def adapted_to(self, columns: Mapping[int, Column]) -> Self:
        """With what training left open settled by one file's rows, for its later chunks too."""
        adapters: dict[str, Callable[[Derivation, Column], Derivation]]
        adapters = {"number": with_scale, **dict.fromkeys([DATE, *DATE_STEPS], with_day_order)}

        def adapted(made: Derivation) -> Derivation:
            adapter = adapters.get(made.step)
            return made if adapter is None else adapter(made, columns[made.places[0]])

        numbers, categories = (list(map(adapted, own)) for own in (self.numbers, self.categories))
        return replace(self, numbers=numbers, categories=categories)

    def with_category(self, name: str, made: Derivation, levels: list[str]) -> Self:
        old = self.columns
        columns = Columns(old.numbers, [*old.categories, name], [*old.levels, levels])
        return replace(self, columns=columns, categories=[*self.categories, made])

    def with_levels_of(self, columns: Mapping[int, Column]) -> Self:
        """With the levels that only these further training rows have."""
        widened = []
        for made, levels in zip(self.categories, self.columns.levels, strict=True):
            column = columns[made.places[0]]
            if made.step != "indicators" and (new := _codes(made, column, levels) == UNSEEN).any():
                values = _texts(made, column)
                levels = sorted(
                    levels + find_levels(values[new], column.counts[new]), key=level_key
                )
            widened.append(levels)
        return replace(self, columns=replace(self.columns, levels=widened))

    def table(self, columns: Mapping[int, Column], rows: int) -> Table:
        """`columns` are any file's, keyed by their place in `names`."""
        numbers = np.empty((rows, len(self.numbers)), order="F")
        for out, made in zip(numbers.T, self.adapted_to(columns).numbers, strict=True):
            column = columns[made.places[0]]
            if made.step == "number":
                out[:] = read_numbers(column, made)
            else:
                out[:] = number_step(made.step, column, made)[column.rows]
        codes = np.empty((rows, len(self.categories)), np.int32, "F")
        for found, made, levels in zip(codes.T, self.categories, self.columns.levels, strict=True):
            column = columns[made.places[0]]
            if made.step == "indicators":
                found[:] = group_codes([columns[place] for place in made.places])
            else:
                found[:] = _codes(made, column, levels).take(column.rows)
        return Table(numbers, codes, self.columns)


def _codes(made: Derivation, column: Column, levels: list[str]) -> np.ndarray:
    """The level of each of the column's distinct values."""
    if made.step == "code":
        return look_up_codes(column, levels)
    if made.step.startswith((HAS, CONTAINS)):
        return has_word(made.step, column)  # the levels are "no" and "yes"
    return look_up(_texts(made, column), levels)


def _texts(made: Derivation, column: Column) -> np.ndarray:
    if made.step == DATE:
        return date_step(column, made)
    return code_names(column) if made.step == "code" else text_step(made.step, column)
