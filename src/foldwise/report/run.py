"""What a report is made from."""

from dataclasses import dataclass

from foldwise.contest.load import Contest
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Study, Validated


@dataclass(frozen=True)
class FinishedRun:
    """`candidates` are ranked, the chosen one first. `source` names the contest as it was given.

    `started` and `deadline` are on the clock of `time.monotonic()`.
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
