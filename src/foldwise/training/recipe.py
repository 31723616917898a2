"""A recipe: a model from the table, as one run sets it up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from foldwise.features.pilot import Pilot
from foldwise.features.sample import Sample
from foldwise.models.model import Fit, Model
from foldwise.options import Settings
from foldwise.training.catalogue import ModelKind
from foldwise.training.member import Inputs


@dataclass(frozen=True)
class Cooked:
    """What a recipe makes of one fold: features, and a fit for each value on its path."""

    inputs: Inputs
    X: Any
    fits: Iterator[Fit]
    settings: dict[str, Any]


def rows_of(X: Any, rows: np.ndarray | slice) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


@dataclass(frozen=True)
class Recipe:
    """`family` is its key in the table of models, or "outside". `settings` override those that
    suit the data, and `factors` multiply them.

    `values` is the path of the tuned setting, the most restrained first; if it `extends`, it grows
    where its best value is at an end. `features` is "plain", "rich" or "compact", the
    kernel's coordinates. `most_rows` bounds the rows that a fit sees.
    """

    standardises: ClassVar[bool] = True

    name: str
    family: str
    kind: ModelKind
    settings: dict[str, Any] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)
    values: Sequence[Any] = (None,)
    extends: bool = False
    features: str = "rich"
    most_rows: int | None = None
    seed: int = 0

    @property
    def tuned(self) -> str | None:
        return self.kind.model_class.tuned if self.kind.path else None

    @property
    def piloted(self) -> bool:
        return self.kind.piloted and self.features == "rich"

    def cook(
        self, sample: Sample, pilot: Pilot | None, watched: Sample | None, run: Settings
    ) -> Cooked | None:
        """None if no feature varies."""
        inputs, X = self.kind.features(sample, pilot, run)
        if not X.shape[1]:
            return None
        model = self._model(sample, inputs, X.shape[1], run)
        rows, measured = sample.rows(X), None
        if watched and getattr(model, "solver", "lbfgs") != "lbfgs":  # only descent has epochs
            measured = watched.rows(inputs.transform(watched.table))
        if self.tuned:
            fits = model.train_path(rows, sample.loss, self.values, measured)
        else:
            fits = iter([model.train(rows, sample.loss, measured)])
        settings = {one.name: getattr(model, one.name) for one in fields(model)}
        return Cooked(inputs, X, fits, settings)

    def _model(self, sample: Sample, inputs: Inputs, columns: int, run: Settings) -> Model:
        model_class = self.kind.model_class
        offered = {
            "seed": sample.seed,
            "categorical": getattr(inputs, "categorical", ()),
            "center": run.normalize,
            # Rich features' penalties are rough already, so a finer optimum would buy nothing.
            "tolerance": None if run.features == "plain" else 1e-5,
        }
        known = {one.name for one in fields(model_class)}
        suited = self.kind.suited(len(sample), columns, sample.targets.shape[1], sample.loss)
        model = model_class(
            **{k: v for k, v in offered.items() if k in known} | suited | self.settings
        )
        for name, factor in self.factors.items():
            value = getattr(model, name)
            setattr(model, name, type(value)(value * factor))
        return model
