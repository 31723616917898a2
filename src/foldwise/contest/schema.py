"""How a contest's columns become a table. Saved with a model, so that it reads new files alike."""

from dataclasses import dataclass, field

from foldwise.columns.table import Columns


@dataclass(frozen=True)
class Recipe:
    """One table column: a `step` from steps.py applied to the file's column at `places[0]`.

    The step "indicators" has one place for each level. Places index `Schema.names`.
    """

    step: str
    places: list[int]
    day_first: bool | None = None


@dataclass(frozen=True)
class Schema:
    columns: Columns
    numbers: list[Recipe]
    categories: list[Recipe]

    # The training file
    names: list[str]
    target: int | None = None
    first_index: int | None = None  # LIBSVM only: whether indices count from 0 or 1
    encoding: str = "utf-8"
    header: bool = True
    decimal: str | None = None

    # Test ids come from this column, else from the sample's list, else count up from `first_id`.
    id_column: str | None = None
    sample_ids: list[str] = field(default_factory=list)
    first_id: int | None = 0  # None if the column is required


SAVED_TYPES = (Schema, Recipe, Columns)
