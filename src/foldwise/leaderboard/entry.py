"""An entry's header, ids and values, read against the shape that it must have."""

import codecs
import csv
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.column import Column
from foldwise.contest.ids import INDEX_KEYS, only_in
from foldwise.contest.labels import label_key
from foldwise.contest.numerals import is_blank, to_numbers
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Sheet, as_strings, listed, name_key
from foldwise.contest.sources import open_bytes
from foldwise.contest.text import Source
from foldwise.contest.typed import TypedReader


class EntryFile:
    """Reading collects `errors`, `warnings`, and `flaws`: clear in meaning, but refused by Kaggle.

    `places` are the columns of the wanted header; it is empty if they cannot be found.
    """

    def __init__(self, sheet: Sheet, shape: EntryShape) -> None:
        self._sheet, self._shape, self._name = sheet, shape, sheet.reader.name
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.flaws: list[str] = []
        self._padded = False
        self.places = self._find_columns()

    def _find_columns(self) -> list[int]:
        names, keys, header = self._sheet.names, self._sheet.reader.keys, self._shape.header
        if names == header:
            return list(range(len(header)))
        wanted = [name_key(name) for name in header]
        remedy = f"The header must be {','.join(header)!r}."
        found = len(set(wanted)) == len(wanted) and set(wanted) <= set(keys)
        places = [keys.index(key) for key in wanted] if found else []
        extra = [name for place, name in enumerate(names) if place not in places]
        if len(names) > len(header) and keys[0] in (*INDEX_KEYS, "index") and 0 not in places:
            self.errors.append(
                f"{self._name}: column 1 is a stray index. Save with index=False. {remedy}"
            )
        elif found and extra:
            self.errors.append(f"{self._name}: has extra columns: {listed(extra)}. {remedy}")
        elif not found:
            self.errors.append(f"{self._name}: the header is {','.join(names)[:200]!r}. {remedy}")
            return list(range(len(names))) if len(names) == len(header) == 2 else []
        return places

    def rows_of(self, wanted: pa.Array) -> np.ndarray | slice | None:
        """The entry's row for each wanted id, or None if its ids are wrong."""
        place = self.places[0]
        ids = self._strings(place)
        if (rows := matching_rows(ids, wanted)) is not None:
            return rows
        text = pd.Series(ids.to_pandas())
        missing = only_in(wanted, ids)
        if cause := _slip(text, pd.Series(wanted.to_pandas())):
            self.errors.append(f"{self._name}: {cause}. Copy the ids from the test file, as text.")
            return None
        blank, known = np.asarray(text == ""), np.asarray(pc.is_in(ids, wanted))
        self._fault(place, blank, "is a blank id. Fill it in")
        self._fault(place, text.duplicated().to_numpy() & ~blank, "is a repeated id. Keep one row")
        self._fault(place, ~known & ~blank, "is an extra id, not in the test rows. Remove it")
        if missing:
            self.errors.append(
                f"{self._name}: {len(missing):,} of the {len(wanted):,} ids are missing: "
                f"{listed(missing, 3)}. Give one row for each test id."
            )
        return None

    def labels(self) -> np.ndarray:
        """Each row's class."""
        place, labels = self.places[1], self._shape.labels
        column = Column(self._sheet, place)
        self._strings(place)
        values = column.values.to_pylist()
        known = {label_key(label): k for k, label in enumerate(labels)}
        classes = np.array([known.get(label_key(value), -1) for value in values])
        if (unknown := classes < 0).any():
            numbers = to_numbers(column.values)
            fraction = (numbers > 0) & (numbers < 1)
            choose = f"Give one of {listed(labels)}"
            for wrong, cause in (
                (column.blank, "is blank"),
                (
                    fraction,
                    "is a probability, but labels are wanted unless --metric says otherwise",
                ),
                (np.isinf(numbers), "is infinite"),
                (~(column.blank | fraction | np.isinf(numbers)), "is an unknown label"),
            ):
                self._fault(place, (wrong & unknown)[column.rows], f"{cause}. {choose}")
        elif respelt := [value for value in values if value not in labels]:
            self.warnings.append(
                f"{self._name}: spells {listed(respelt)} unlike the contest's {listed(labels)}. "
                "Kaggle may count such rows as wrong: copy its spelling."
            )
        return np.asarray(classes[column.rows])

    def probabilities(self, metric: str) -> np.ndarray:
        single = self._shape.kind == "probability"
        columns = []
        for place in self.places[1:]:
            numbers = self._numbers(place)
            outside = np.isfinite(numbers) & ((numbers < 0) | (single & (numbers > 1)))
            # AUC needs only the order.
            findings = self.warnings if metric == "auc" else self.errors
            self._fault(place, outside, "is not a probability. Keep it from 0 to 1", findings)
            columns.append(numbers)
        table = in_class_order(columns, self._shape)
        if metric != "auc":
            cause = "has no probability above 0. Give it one"
            self._fault(self.places[0], (table == 0).all(axis=1), cause)
        return table

    def inspect_saved_form(self, source: Source) -> None:
        """Our reader forgives titles, semicolons and empty cells; Kaggle's does not."""
        header, first = self._shape.header, ",".join(self._sheet.names)
        names, stray_cells = self._sheet.names, False
        if not isinstance(source, pd.DataFrame) and not isinstance(self._sheet.reader, TypedReader):
            with open_bytes(source) as stream:
                data = stream.read().removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
            first = re.split(rb"[\r\n]", data[: 1 << 16], maxsplit=1)[0].decode(errors="replace")
            names = [name.strip() for name in next(csv.reader([first], skipinitialspace=True))]
            self._padded |= names != next(csv.reader([first]))
            commas = (re.sub(rb'"[^"]*"', b"", data) if b'"' in data else data).count(b",")
            stray_cells = commas > (len(self._sheet) + 1) * (len(header) - 1)
        if names != header:
            self.flaws.append(
                f"{self._name}: starts with {first[:200]!r}, which Kaggle would refuse. Save it as "
                f"comma-separated UTF-8 that starts with the header {','.join(header)!r}."
            )
        elif stray_cells:
            self.flaws.append(
                f"{self._name}: has empty rows or cells made of commas, which Kaggle would refuse. "
                "Remove them."
            )
        if self._padded:
            self.warnings.append(
                f"{self._name}: has spaces around its cells. They are ignored here, but Kaggle "
                "may refuse them: remove them."
            )

    def _numbers(self, place: int) -> np.ndarray:
        cells = self._strings(place)
        try:
            numbers = np.asarray(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            numbers = to_numbers(cells, ",")  # a probability has no thousands to separate
            plain = np.asarray(pc.match_substring_regex(cells, r"^[-+.\deE]*$"))
            numbers[plain] = to_numbers(cells.filter(plain))
            cause = "is a number that Kaggle would refuse. Write it like 0.25"
            self._fault(place, np.isfinite(numbers) & ~plain, cause, self.flaws)
        if not np.isfinite(numbers).all():
            blank, remedy = is_blank(cells), "Give a probability"
            self._fault(place, blank, f"is blank. {remedy}")
            self._fault(place, np.isinf(numbers), f"is infinite. {remedy}")
            self._fault(place, np.isnan(numbers) & ~blank, f"is not a number. {remedy}")
        return numbers

    def _strings(self, place: int) -> pa.Array:
        cells, written = self._sheet.strings(place), as_strings(self._sheet.cells(place))
        self._padded |= not written.equals(pa.chunked_array([cells]))
        return cells

    def _fault(
        self, place: int, wrong: np.ndarray, cause: str, findings: list[str] | None = None
    ) -> None:
        """Name the first `wrong` row, and count the others."""
        if wrong.any():
            row, others = int(wrong.argmax()), int(wrong.sum()) - 1
            value = self._sheet.strings(place)[row].as_py()[:60]
            more = f" ({others:,} more like it)" if others else ""
            message = f"{self._sheet.where(row, place)}: {value!r} {cause}{more}."
            (self.errors if findings is None else findings).append(message)


def matching_rows(ids: pa.Array, wanted: pa.Array) -> np.ndarray | slice | None:
    """What puts `ids` in the order of `wanted`, or None unless it has each of them once."""
    if ids.equals(wanted):
        return slice(None)
    rows = pc.index_in(wanted, ids)
    return None if len(ids) != len(wanted) or rows.null_count else np.asarray(rows)


def in_class_order(columns: list[np.ndarray], shape: EntryShape) -> np.ndarray:
    """(rows, classes), followed by the columns of any classes that training never saw."""
    if shape.kind == "probability":
        return np.column_stack([1 - columns[0], columns[0]])
    classes = np.array(shape.column_classes or range(len(columns)))
    order = np.argsort(np.where(classes < 0, np.inf, classes), kind="stable")
    return np.column_stack([columns[column] for column in order])


def _slip(ids: pd.Series, wanted: pd.Series) -> str | None:
    """The one mistake that explains every wrong id, if there is one."""
    ours, theirs = (np.sort(pd.to_numeric(text, errors="coerce")) for text in (ids, wanted))
    if len(ours) != len(theirs) or not (np.isfinite(ours).all() and np.isfinite(theirs).all()):
        return None
    shifts = np.unique(ours - theirs)
    if len(shifts) > 1:
        return None
    if shifts[0]:
        return (
            f"the ids are shifted by {shifts[0]:+g}: they run from {ours[0]:.0f} to "
            f"{ours[-1]:.0f}, not from {theirs[0]:.0f} to {theirs[-1]:.0f}"
        )
    odd = ids[~ids.isin(wanted)]
    return f"ids such as {odd.iloc[0]!r} are not spelt as the test rows' are" if len(odd) else None
