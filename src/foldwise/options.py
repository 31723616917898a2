"""Every setting of a run, declared once for the command line, contest.toml and Python."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Option:
    """What a setting accepts. The bounds are exclusive.

    `listed_in` names, as module:NAME, a table whose keys the help shows in place of "{}".
    """

    kind: type
    help: str
    many: bool = False
    choices: tuple[str, ...] = ()
    above: float | None = None
    below: float | None = None
    listed_in: str | None = None


def _one(kind: type, help: str, default: Any = None, **rules: Any) -> Any:
    return field(default=default, metadata={"option": Option(kind, help, **rules)})


def _many(kind: type, help: str, **rules: Any) -> Any:
    return _one(kind, help, (), many=True, **rules)


@dataclass(frozen=True)
class Settings:
    """`None` and `()` mean "infer it"."""

    # The contest's files and columns
    train: str | None = _one(str, "The training file.")
    test: str | None = _one(str, "The test file.")
    labels: str | None = _one(str, "The training labels, if in a file of their own.")
    sample: str | None = _one(str, "The sample entry.")
    form: str | None = _one(str, "Which files, if both are there.", choices=("raw", "processed"))
    target: tuple[str, ...] = _many(str, "A column to predict.")
    id: str | None = _one(str, "The id column.")
    positive: str | None = _one(str, "The label that counts as 1.")
    categorical: tuple[str, ...] = _many(str, "A column of categories.")
    numeric: tuple[str, ...] = _many(str, "A column of numbers.")
    drop: tuple[str, ...] = _many(str, "A column to leave out.")
    encoding: str = _one(str, "The files' text encoding, such as gbk.", "utf-8")
    header: bool | None = _one(bool, "Whether the files have a header row.")
    decimal: str | None = _one(str, "The decimal mark, where 1,234 is unclear.", choices=(".", ","))
    day_first: bool | None = _one(bool, "Whether 01/02/2024 is in February, where unclear.")
    extra: str | None = _one(str, "Rows that train in every fold and are never scored.")
    weight: str | None = _one(str, "The column of row weights, for the fits and the score.")
    side_tables: bool = _one(bool, "Whether to join the folder's other tables.", True)

    # Validation
    metric: Any = _one(
        object, "The contest's metric: {} or module:function.", listed_in="tasks.metrics:METRICS"
    )
    folds: int = _one(int, "The number of folds.", 5, above=1)
    repeats: int = _one(int, "How often to redraw the folds.", 1, above=0)
    holdout: float | None = _one(float, "Score one split of this share.", above=0, below=1)
    group: str | None = _one(str, "Keep rows that share this column's value in one fold.")
    time: str | None = _one(str, "Train on earlier rows by this column, score later ones.")
    fold_column: str | None = _one(str, "Take the folds from this column.")
    seed: int = _one(int, "The seed of every random choice.", 0, above=-1)

    # Models
    model: tuple[Any, ...] = _many(
        object, "{}, module:Class or NAME=module:Class.", listed_in="training.catalogue:MODELS"
    )
    set: dict[str, Any] = field(
        default_factory=dict, metadata={"option": Option(dict, "Any setting of any model.")}
    )
    transform: Any = _one(object, "Your own features, as module:NAME; fitted in each fold.")
    features: str = _one(str, "The feature set.", "rich", choices=("plain", "rich"))
    normalize: bool = _one(bool, "Whether to centre and scale plain features.", True)
    penalty: tuple[float, ...] = _many(float, "An L2 penalty to try for logistic or linear.")
    cost: tuple[float, ...] = _many(float, "A C to try for the SVM.", above=0)
    shrinkage: tuple[float, ...] = _many(float, "A shrinkage to try for generative, 0 to 1.")
    solver: str | None = _one(
        str, "lbfgs, or mini-batch descent's rule: {}.", listed_in="models.solvers.descent:RULES"
    )
    epochs: int | None = _one(int, "Passes of mini-batch descent.", above=0)
    batch_size: int | None = _one(int, "Rows in a mini-batch.", above=0)
    learning_rate: float | None = _one(float, "The step size of descent or boosting.", above=0)
    layers: tuple[int, ...] = _many(int, "The network's hidden widths: 512,256.", above=0)

    # The run
    jobs: int | None = _one(int, "Cores to use; all by default.", above=0)
    time_limit: float | None = _one(float, "Seconds; models are cut short to fit.", above=0)
    budget: float | None = _one(float, "Seconds in all; searches for better models.", above=0)
    trials: int | None = _one(int, "The same search, but of this many models.", above=0)
    cluster: str | None = _one(str, "Run the jobs on the Dask scheduler at this address.")
    note: str | None = _one(str, "A label for this run in `foldwise runs`.")
    full_report: bool = _one(bool, "Add the analyses that need extra fits.", False)

    @property
    def has_outside_models(self) -> bool:
        return not all(isinstance(model, str) and ":" not in model for model in self.model)


CONTEST_SETTINGS = (
    *("train", "test", "labels", "sample", "form", "target", "id", "positive", "weight", "group"),
    *("categorical", "numeric", "drop", "encoding", "header", "decimal", "day_first", "metric"),
)
"""Those that say how a contest is read and scored."""
BLEND_SETTINGS = (*CONTEST_SETTINGS, "seed", "jobs", "note")
