"""How a contest's test files are read. It is saved with a model, so that new files read alike."""

from dataclasses import dataclass, field

from foldwise.columns.derivations import Blueprint
from foldwise.columns.drift import Expected
from foldwise.contest.joins import Join


@dataclass(frozen=True)
class Schema(Blueprint):
    """`names` are the training file's columns, then those that `joins` add.

    Every field that format 1 lacks has the default that gives format 1's behaviour.
    """

    # The training file
    target: int | None = None
    further_targets: list[int] = field(default_factory=list)
    first_index: int | None = None  # LIBSVM only: whether indices count from 0 or 1
    encoding: str = "utf-8"
    header: bool = True
    decimal: str | None = None  # as given by --decimal
    joins: list[Join] = field(default_factory=list)
    expected: Expected | None = None

    # Test ids come from the first of these that applies: a column, the columns at `id_parts` joined
    # by `id_gap`, a pandas index, the sample's list, or a count from `first_id`.
    id_column: str | None = None
    id_parts: list[int] = field(default_factory=list)
    id_gap: str = ""
    ids_from_index: bool = False
    sample_ids: list[str] = field(default_factory=list)
    first_id: int | None = 0  # None if the column is required
    keeps_empty_rows: bool = False  # where only its place gives a row its id

    @property
    def own_names(self) -> list[str]:
        return self.names[: len(self.names) - sum(len(join.summaries) for join in self.joins)]

    @property
    def targets(self) -> list[int]:
        return [] if self.target is None else [self.target, *self.further_targets]
