"""What a report is made from."""

from dataclasses import dataclass
from pathlib import Path

from foldwise.contest.load import Contest
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated
from foldwise.training.study import Study


@dataclass(frozen=True)
class FinishedRun:
    """`candidates` are ranked, the chosen one first. `source` names the contest as it was given.

    `started` and `deadline` are on the clock of `time.monotonic()`. A run of `foldwise blend` has
    the folders that it `blended`, and no `models`. `out` is the folder that it writes to.
    """

    id: str
    source: str
    contest: Contest
    study: Study
    models: list[Validated]
    candidates: list[Candidate]
    notes: list[str]
    started: float
    deadline: float | None
    blended: list[str]
    out: Path
