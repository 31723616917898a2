"""What a run gives back to Python."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.training.candidates import Candidate
from foldwise.training.study import Study


@dataclass(frozen=True)
class Submission:
    """A finished run. `scores` has a row for each entry, the chosen one first.

    `entry` and `entry_path` are None if the contest has no test rows. `report` is empty and
    `report_path` None if the report failed. `folder` is the run's own. `unfinished` names the
    models that a time limit cut off.
    """

    metric: str
    chosen: str
    cv_score: float
    scores: pd.DataFrame = field(repr=False)
    entry: pd.DataFrame | None = field(repr=False)
    entry_path: Path | None
    report: dict[str, Any] = field(repr=False)
    report_path: Path | None
    folder: Path
    unfinished: list[str] = field(default_factory=list)

    def _repr_html_(self) -> str:
        """For a notebook. The report sits in a frame, so that its style stays its own."""
        headline = f"{self.chosen}: {self.metric} {self.cv_score:.4f}, cross-validated."
        entry = f" Entry: {self.entry_path}" if self.entry_path else ""
        parts = [
            f"<p>{html.escape(headline + entry)}</p>",
            self.scores.to_html(float_format="{:.4f}".format),
        ]
        if (page := self.folder / "report.html").exists():
            parts.append(
                f'<iframe title="Report" sandbox srcdoc="{html.escape(page.read_text("utf-8"))}" '
                'style="width: 100%; height: 40em; border: 0"></iframe>'
            )
        return "\n".join(parts)


def score_table(study: Study, candidates: list[Candidate]) -> pd.DataFrame:
    """The metric, and the loss that the models were fitted by, unless they are the same."""
    columns = {study.metric.name: [one.score for one in candidates]}
    loss = "logloss" if study.task.kind == "classes" else "loss"
    columns.setdefault(loss, [one.loss for one in candidates])
    return pd.DataFrame(columns, index=[one.name for one in candidates])
