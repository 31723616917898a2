"""What more time buys: a portfolio of other settings, and then the useful ones with more seeds."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any

import numpy as np

from foldwise.training.blend import fit_blend
from foldwise.training.crossval import Trainer, Validated
from foldwise.training.line_up import QUICK, line_up
from foldwise.training.portfolio import PORTFOLIO
from foldwise.training.recipe import Recipe

# A family with less of the first blend's weight than this gets no trials.
_LEAST_SHARE = 0.02
# Under a budget alone. By then, more seeds would only swell the saved model.
_MOST_TRIALS = 200


@dataclass
class Search:
    """`found` grows as trials finish, so it holds what was done if the search is interrupted."""

    trainer: Trainer
    models: list[Validated]
    found: dict[str, Validated] = field(default_factory=dict)
    trials: int = 0

    def run(
        self, most: int | None, deadline: float | None, announce: Callable[[Validated], None]
    ) -> None:
        """Raises TimeoutError at the deadline. Trials overlap, to keep the pool busy."""
        running: deque[tuple[Recipe, list[Any]]] = deque()
        depth = 1 + -(-self.trainer.pool.workers // len(self.trainer.study.splits))
        for recipe in islice(self._recipes(), most or _MOST_TRIALS):
            if deadline is not None and time.monotonic() > deadline:
                break
            folds = range(len(self.trainer.study.splits) + self.trainer.refits(recipe))
            running.append((recipe, self.trainer.start(recipe, folds)))
            if len(running) == depth:
                announce(self._finish(*running.popleft(), deadline))
        while running:
            announce(self._finish(*running.popleft(), deadline))

    def _finish(self, recipe: Recipe, handles: list[Any], deadline: float | None) -> Validated:
        folds = len(self.trainer.study.splits)
        model = self.trainer.finish(recipe, handles[:folds], deadline)
        model = self.trainer.finish_refit(model, handles[folds:], deadline)
        if earlier := self.found.get(recipe.name):
            model = self._averaged(earlier, model)
        self.found[recipe.name] = model
        self.trials += 1
        return model

    def _averaged(self, earlier: Validated, model: Validated) -> Validated:
        """One model of several seeds."""
        if earlier.refitted != model.refitted:
            return earlier
        study, share = self.trainer.study, len(model.members) / len(earlier.members + model.members)
        oof = earlier.oof + share * (model.oof - earlier.oof)
        return replace(
            earlier,
            oof=oof,
            validation=np.array([study.measure(study.oof_rows, oof)]),
            members=earlier.members + model.members,
            seconds=earlier.seconds + model.seconds,
        )

    def _recipes(self) -> Iterator[Recipe]:
        """The portfolio's variants of the models that count in the blend, round after round."""
        study = self.trainer.study
        models = [model for model in self.models if model.name != QUICK]
        if not models:
            return
        weights = fit_blend(study, study.oof_rows, [model.oof for model in models]).weights
        useful = {
            model.recipe.family: model.recipe
            for model, weight in zip(models, weights, strict=True)
            if weight >= _LEAST_SHARE * weights.sum()
        }
        # A probe is quick and rough, so with time in hand, a model that it left out gets its turn.
        fitted = {model.name for model in models}
        left_out = [recipe for recipe in line_up(study) if recipe.name not in fitted]
        useful |= {recipe.family: recipe for recipe in left_out if recipe.kind.path is None}
        variants = [
            variant.of(useful[variant.family]) for variant in PORTFOLIO if variant.family in useful
        ]
        for round_ in count() if variants else ():
            for place, recipe in enumerate(variants):
                yield replace(recipe, seed=1 + round_ * len(PORTFOLIO) + place)
