"""Test rows that are unlike the training rows: far out of range, blank, or of unseen levels."""

from dataclasses import dataclass

import numpy as np

from foldwise.columns.derivations import Blueprint
from foldwise.columns.table import UNSEEN, Table
from foldwise.reading.spelling import listed

_MEASURED_STEPS = ("number", "figure", "days")  # dates are expected to move on
# For each fault: by what share of the rows it must exceed training's, its words, and the remedy.
_FAULTS = {
    "far": (0.01, "lie far outside the training rows' range", "Check the units"),
    "blank": (0.1, "are blank far more often than training rows", "Check the file"),
    "unseen": (0.02, "have levels that training lacks", "Look for a change of spelling"),
}
_FEWEST_ROWS = 20  # to judge that a column is of no use


@dataclass(frozen=True)
class Expected:
    """What the training rows were like. Lists run over a table's numbers, then its categories.

    New levels are expected about as often as training has levels of one row (Good-Turing).
    """

    rows: int
    lows: list[float]
    highs: list[float]
    blank_shares: list[float]
    unseen_shares: list[float]


def expected_of(blueprint: Blueprint, train: Table) -> Expected:
    lows, highs = np.fmin.reduce(train.numbers), np.fmax.reduce(train.numbers)
    is_measured = np.array([made.step in _MEASURED_STEPS for made in blueprint.numbers], bool)
    with np.errstate(over="ignore"):  # far means beyond the range by its own width
        lows, highs = lows - (highs - lows), highs + (highs - lows)
    single = [np.sum(np.bincount(codes[codes != UNSEEN]) == 1) for codes in train.codes.T]
    return Expected(
        len(train),
        np.where(is_measured, lows, -np.inf).tolist(),
        np.where(is_measured, highs, np.inf).tolist(),
        (_blanks(train) / len(train)).tolist(),
        [0.0] * len(lows) + [float(count / len(train)) for count in single],
    )


def _blanks(table: Table) -> np.ndarray:
    has_blank = np.array([levels[0] == "" for levels in table.columns.levels], bool)
    return np.append(np.isnan(table.numbers).sum(0), (table.codes == 0).sum(0) * has_blank)


class Drift:
    """Counts the faults of each table column over any number of chunks."""

    def __init__(self, blueprint: Blueprint, expected: Expected) -> None:
        self._blueprint, self._expected = blueprint, expected
        self._names = np.array(list(blueprint.derivations), object)
        self._rows = 0
        self._counts = {fault: np.zeros(len(self._names)) for fault in _FAULTS}

    def add(self, table: Table) -> "Drift":
        numbers, width = table.numbers, table.numbers.shape[1]
        is_far = (numbers < self._expected.lows) | (numbers > self._expected.highs)
        self._counts["far"][:width] += is_far.sum(0)
        self._counts["blank"] += _blanks(table)
        self._counts["unseen"][width:] += (table.codes == UNSEEN).sum(0)
        self._rows += len(table)
        return self

    def unusable(self) -> list[str]:
        """The table columns in which no test row has anything that training could learn from."""
        if self._rows < _FEWEST_ROWS:
            return []
        surprising = self.surprising("blank") | self.surprising("unseen")
        useless = self._counts["blank"] + self._counts["unseen"] == self._rows
        return list(self._names[surprising & useless])

    def warnings(self) -> list[str]:
        return [f"Warning: {text}" for text in map(self.warning, _FAULTS) if text]

    def warning(self, fault: str) -> str | None:
        """`fault` is "far", "blank" or "unseen"."""
        if not (found := self.surprising(fault)).any():
            return None
        _, words, remedy = _FAULTS[fault]
        sources = dict.fromkeys(map(self._blueprint.source_of, self._names[found]))
        return (
            f"test rows {words} in {listed(sources)} ({'up to ' * (len(sources) > 1)}"
            f"{self._counts[fault][found].max():,.0f} of {self._rows:,} rows). "
            f"{remedy}, or train with --drop."
        )

    def surprising(self, fault: str) -> np.ndarray:
        """Beyond three standard errors of the share that training leads us to expect."""
        training = self._expected
        shares = {"blank": training.blank_shares, "unseen": training.unseen_shares}
        expected = np.maximum(shares.get(fault, 0), 1 / training.rows)
        luck = 3 * np.sqrt(expected * (1 - expected) * (1 / self._rows + 1 / training.rows))
        return np.asarray(self._counts[fault] / self._rows > expected + luck + _FAULTS[fault][0])
