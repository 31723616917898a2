"""The one check of an entry: what Kaggle would refuse, and what it takes but is probably wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError
from foldwise.leaderboard.entry import EntryFile
from foldwise.reading.formats import Source, read_text_table
from foldwise.tasks.decisions import TopClasses
from foldwise.tasks.metrics import Metric

FAR = 0.25  # the share of rows that would have to change class to match training


@dataclass(frozen=True)
class Verdict:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors


@dataclass(frozen=True, eq=False)
class Rules:
    """What a contest asks of its entries. `class_shares` are those of the training rows."""

    shape: EntryShape
    ids: np.ndarray
    metric: Metric
    class_shares: Sequence[float] | None = None

    def read(
        self, entry: Source, name: str, encoding: str = "utf-8", lenient: bool = False
    ) -> tuple[Verdict, np.ndarray | None]:
        """The verdict and, if it has no errors, the answers in the order of the contest's ids.

        With `lenient`, a file that is clear in meaning but not saved as Kaggle wants only warns.
        """
        try:
            file = EntryFile(read_text_table(entry, encoding, name=name), self.shape, self.metric)
        except InputError as error:
            if isinstance(error.__context__, UnicodeError):
                option = ", or name its encoding with --entry-encoding" * lenient
                return Verdict([f"{name}: is not {encoding} text. Save it as UTF-8{option}."]), None
            return Verdict([str(error)]), None
        if not file.places:
            return Verdict(file.errors), None
        rows, answers = file.rows_of(self.ids), file.answers()
        if not file.errors:
            file.inspect_saved_form(entry)
        (file.warnings if lenient else file.errors).extend(file.flaws)
        if file.errors:
            return Verdict(file.errors, file.warnings), None
        answers = self._as_the_metric_wants(answers[rows])
        doubts = [f"{name}: {doubt}" for doubt in self._doubts(answers)]
        return Verdict([], file.warnings + doubts), answers

    def _as_the_metric_wants(self, answers: np.ndarray) -> np.ndarray:
        """A sample may ask for probabilities although labels are scored."""
        if self.shape.kind not in ("probability", "per-class"):
            return answers
        if self.metric.wants == "probabilities":
            return answers
        answers = answers[..., : len(self.shape.labels)]
        top = self.metric.top
        return TopClasses(top).apply(answers) if top else answers.argmax(axis=-1)

    def _doubts(self, answers: np.ndarray) -> list[str]:
        labels, metric = self.shape.labels, self.metric
        are_labels = answers.dtype.kind == "i"
        if len(answers) > 1 and (answers == answers[0]).all():
            if are_labels and answers.ndim == 1:
                label = labels[answers[0]]
                return [f"every row has the label {label!r}. Check the model and its threshold."]
            return ["every row has the same prediction. Check the model."]
        doubts = []
        if metric.wants == "probabilities" and (are_labels or np.isin(answers, (0, 1)).all()):
            doubts.append(
                f"holds hard labels, which score badly by {metric.title}. Give probabilities."
            )
        # AUC takes any scores in the right order, and a balanced metric asks for even shares.
        if self.class_shares is not None and not metric.name.startswith("balanced"):
            if are_labels:
                first = answers.reshape(len(answers), -1)[:, 0]
                doubts += self._imbalance(np.bincount(first, minlength=len(labels)), len(answers))
            elif metric.name != "auc":
                doubts += self._imbalance(answers.sum(axis=0), len(answers))
        return doubts

    def _imbalance(self, totals: np.ndarray, rows: int) -> list[str]:
        usual = np.array(self.class_shares)
        shares = totals[: len(usual)] / totals.sum()
        gaps = shares - usual
        # By chance alone, each class's share is off by about its standard error.
        chance = max(np.sqrt(usual * (1 - usual) / rows).sum() / 2, 1 / np.sqrt(rows))
        most = int(gaps.argmax())
        if np.abs(gaps).sum() / 2 <= FAR + chance or gaps[most] < FAR / 10:
            return []
        return [
            f"{self.shape.labels[most]!r} is {shares[most]:.0%} of the entry but "
            f"{usual[most]:.0%} of the training rows. Check that the classes are not swapped."
        ]


def check_entry(
    entry: Source,
    shape: EntryShape,
    ids: np.ndarray,
    metric: Metric,
    class_shares: Sequence[float] | None = None,
) -> Verdict:
    name = str(entry) if isinstance(entry, Path) else "the entry"
    return Rules(shape, ids, metric, class_shares).read(entry, name)[0]
