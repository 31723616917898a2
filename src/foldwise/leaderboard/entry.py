"""An entry's header, ids and answers, read against the shape that it must have."""

import codecs
import csv
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from foldwise.contest.ids import INDEX_KEYS, only_in
from foldwise.contest.shape import EntryShape
from foldwise.reading.column import Column
from foldwise.reading.formats import Source
from foldwise.reading.labels import match_labels
from foldwise.reading.numerals import NUMBER, is_ambiguous, to_numbers
from foldwise.reading.patterns import matches
from foldwise.reading.sheet import Sheet
from foldwise.reading.sources import open_bytes, unpacked_name
from foldwise.reading.spelling import listed, text_key
from foldwise.tasks.metrics import Metric


class EntryFile:
    """Reading collects `errors`, `warnings`, and `flaws`: clear in meaning, but refused by Kaggle.

    `places` are the columns of the wanted header; it is empty if they cannot be found.
    """

    def __init__(self, sheet: Sheet, shape: EntryShape, metric: Metric) -> None:
        self._sheet, self._shape, self._metric, self._name = sheet, shape, metric, sheet.file.name
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.flaws: list[str] = []
        self.places = self._find_columns()

    def _find_columns(self) -> list[int]:
        names, keys, header = self._sheet.names, self._sheet.file.keys, self._shape.header
        if names == header:
            return list(range(len(header)))
        # Classes a and A have one key, so exact names are tried first.
        given, wanted = (
            (names, header) if set(header) <= set(names) else (keys, list(map(text_key, header)))
        )
        remedy = f"The header must be {','.join(header)!r}."
        found = len(set(wanted)) == len(wanted) and set(wanted) <= set(given)
        places = [given.index(name) for name in wanted] if found else []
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

    @property
    def _ids(self) -> Column:
        return self._sheet.column(self.places[-1 if self._shape.id_last else 0])

    def rows_of(self, wanted: np.ndarray) -> np.ndarray | None:
        """The entry's row for each wanted id, or None if its ids are wrong."""
        ids = self._ids
        if len(ids) == len(ids.values) == len(wanted):
            rows = pd.Index(ids.text).get_indexer(pd.Index(wanted))
            if rows.min() >= 0:
                return rows
        if cause := _slip(ids.text, wanted):
            self.errors.append(f"{self._name}: {cause}. Copy the ids from the test file, as text.")
            return None
        text = pd.Series(ids.text, dtype=object)
        blank, known = ids.text == "", text.isin(wanted).to_numpy()
        self._fault(ids, blank, "is a blank id. Fill it in")
        self._fault(ids, text.duplicated().to_numpy() & ~blank, "is a repeated id. Keep one row")
        self._fault(ids, ~known & ~blank, "is an extra id, not in the test rows. Remove it")
        if missing := only_in(wanted, ids.text):
            self.errors.append(
                f"{self._name}: {len(missing):,} of the {len(wanted):,} ids are missing: "
                f"{listed(missing, 3)}. Give one row for each test id."
            )
        return None

    def answers(self) -> np.ndarray:
        """In the file's order of rows, and otherwise as tasks/metrics.py describes them."""
        places = self.places[:-1] if self._shape.id_last else self.places[1:]
        columns = [self._sheet.column(place) for place in places]
        if self._shape.kind == "per-class":
            return self._per_class(columns)
        read = {
            "label": self._labels,
            "ranking": self._ranking,
            "probability": self._of_two_classes,
            "amount": self._amounts,
        }[self._shape.kind]
        by_target = [read(column) for column in columns]
        return by_target[0] if len(columns) == 1 else np.stack(by_target, axis=1)

    def _labels(self, column: Column) -> np.ndarray:
        classes = match_labels(self._shape.labels, column.values)
        if (unknown := classes < 0).any():
            numbers, choose = column.value_numbers, f"Give one of {listed(self._shape.labels)}"
            if self._metric.wants == "grades":
                fraction, what = np.isfinite(numbers) & (numbers != numbers.round()), "not a grade"
            else:
                fraction = (numbers > 0) & (numbers < 1)
                what = "a probability, but labels are wanted unless --metric says otherwise"
            for wrong, cause in (
                (column.blank, "is blank"),
                (fraction, f"is {what}"),
                (np.isinf(numbers), "is infinite"),
                (~(column.blank | fraction | np.isinf(numbers)), "is an unknown label"),
            ):
                self._fault(column, (wrong & unknown)[column.rows], f"{cause}. {choose}")
        else:
            self._note_spelling(column.values)
        return classes[column.rows]

    def _ranking(self, column: Column) -> np.ndarray:
        labels, top = self._shape.labels, self._metric.top or self._shape.top
        cells = [cell.split() for cell in column.values]
        spellings = list(dict.fromkeys(label for cell in cells for label in cell))
        class_of = dict(zip(spellings, match_labels(labels, spellings), strict=True))
        ranked = [[class_of[label] for label in cell] for cell in cells]
        choose = f"Give up to {top} of {listed(labels)}, with spaces between"
        for is_wrong, cause, findings in (
            (lambda row: not row, f"is blank. {choose}", self.errors),
            (lambda row: -1 in row, f"has an unknown label. {choose}", self.errors),
            (
                lambda row: len(row) > top,
                f"has over {top} labels; the rest are lost",
                self.warnings,
            ),
        ):
            self._fault(column, np.array([*map(is_wrong, ranked)])[column.rows], cause, findings)
        if -1 not in class_of.values():
            self._note_spelling(spellings)
        return padded(ranked, top)[column.rows]

    def _note_spelling(self, spellings: Iterable[str]) -> None:
        labels = self._shape.labels
        if respelt := [label for label in spellings if label not in labels]:
            self.warnings.append(
                f"{self._name}: spells {listed(respelt)} unlike the contest's {listed(labels)}. "
                "Kaggle may count such rows as wrong: copy its spelling."
            )

    def _of_two_classes(self, column: Column) -> np.ndarray:
        positive = self._probabilities(column, most=1)
        return np.column_stack([1 - positive, positive])

    def _per_class(self, columns: list[Column]) -> np.ndarray:
        """(rows, classes), followed by the columns of any classes that training never saw."""
        count = len(self._shape.labels)
        classes = np.array(self._shape.column_classes or range(len(columns)))
        unseen = classes < 0
        classes[unseen] = count + np.arange(unseen.sum())
        table = np.zeros((len(self._sheet), count + unseen.sum()))
        for place, column in zip(classes, columns, strict=True):
            table[:, place] = self._probabilities(column, most=np.inf)  # scaled to sum to 1
        if self._metric.name != "auc":
            self._fault(
                self._ids, np.sum(table, axis=1) == 0, "has no probability above 0. Give it one"
            )
        return table

    def _probabilities(self, column: Column, most: float) -> np.ndarray:
        # A probability has no thousands to separate, so a comma is its decimal mark.
        is_plain = matches(column.values, NUMBER)
        numbers = to_numbers(column.values)
        numbers[~is_plain] = to_numbers(column.values[~is_plain], ",")
        numbers = self._finite(column, numbers, "a probability")
        outside = np.isfinite(numbers) & ((numbers < 0) | (numbers > most))
        needs_only_an_order = self._metric.name == "auc"
        findings = self.warnings if needs_only_an_order else self.errors
        self._fault(column, outside, "is not a probability. Keep it from 0 to 1", findings)
        return numbers

    def _amounts(self, column: Column) -> np.ndarray:
        if column.unclear_marks:
            unclear = is_ambiguous(column.values, column.unclear_marks)[column.rows]
            self._fault(column, unclear, "may be about one or a thousand. Save as plain CSV")
        numbers = self._finite(column, column.value_numbers, "a number")
        if self._metric.scale == "log1p":
            cause = f"is negative, but {self._metric.title} takes logarithms. Clip it at 0"
            self._fault(column, np.isfinite(numbers) & (numbers < 0), cause)
        return numbers

    def _finite(self, column: Column, numbers: np.ndarray, wanted: str) -> np.ndarray:
        """Each row's number, given those of the column's distinct values."""
        dressed = np.isfinite(numbers) & ~matches(column.values, NUMBER)
        cause = "is a number that Kaggle would refuse. Write it like 0.25"
        self._fault(column, dressed[column.rows], cause, self.flaws)
        if not np.isfinite(numbers).all():
            for wrong, cause in (
                (column.blank, "is blank"),
                (np.isinf(numbers), "is infinite"),
                (np.isnan(numbers) & ~column.blank, "is not a number"),
            ):
                self._fault(column, wrong[column.rows], f"{cause}. Give {wanted}")
        return numbers[column.rows]

    def inspect_saved_form(self, source: Source) -> None:
        """Our reader forgives workbooks, titles, semicolons and empty cells; Kaggle's does not."""
        sheet, header = self._sheet, self._shape.header
        save = f"Save it as comma-separated UTF-8 that starts with the header {','.join(header)!r}."
        first, stray_cells, is_padded = ",".join(sheet.names), False, False
        names = sheet.names
        if not isinstance(source, pd.DataFrame) and not sheet.file.is_typed:
            if unpacked_name(source).lower().endswith(".xlsx"):
                self.flaws.append(f"{self._name}: is a workbook, which Kaggle would refuse. {save}")
                return
            with open_bytes(source) as stream:
                data = stream.read().removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
            first = re.split(rb"[\r\n]", data[: 1 << 16], maxsplit=1)[0].decode(errors="replace")
            names = [name.strip() for name in next(csv.reader([first], skipinitialspace=True))]
            unquoted = re.sub(rb'"[^"]*"', b"-", data)
            is_padded = re.search(rb"[ \t](?:[,\r\n]|\Z)|[,\n][ \t]", unquoted) is not None
            stray_cells = unquoted.count(b",") > (len(sheet) + 1) * (len(header) - 1)
        if names != header:
            self.flaws.append(
                f"{self._name}: starts with {first[:200]!r}, which Kaggle would refuse. {save}"
            )
        elif stray_cells:
            self.flaws.append(
                f"{self._name}: has empty rows or cells made of commas, which Kaggle would refuse. "
                "Remove them."
            )
        if is_padded:
            self.warnings.append(
                f"{self._name}: has spaces around its cells. They are ignored here, but Kaggle "
                "may refuse them: remove them."
            )

    def _fault(
        self, column: Column, wrong: np.ndarray, cause: str, findings: list[str] | None = None
    ) -> None:
        """Name the first `wrong` row, and count the others."""
        if wrong.any():
            row, others = int(wrong.argmax()), int(wrong.sum()) - 1
            more = f" ({others:,} more like it)" if others else ""
            message = f"{column.where(row)}: {column.text[row][:60]!r} {cause}{more}."
            (self.errors if findings is None else findings).append(message)


def padded(ranked: list[list[int]], top: int) -> np.ndarray:
    """(rows, top), with -1 for a place that was left empty."""
    return np.array([(row + [-1] * top)[:top] for row in ranked])


def _slip(ids: np.ndarray, wanted: np.ndarray) -> str | None:
    """The one mistake that explains every wrong id, if there is one."""
    ours, theirs = (np.sort(to_numbers(text)) for text in (ids, wanted))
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
    odd = only_in(ids, wanted)
    return f"ids such as {odd[0]!r} are not spelt as the test rows' are" if odd else None
