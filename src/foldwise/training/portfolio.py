"""The settings that a search tries, in order of their value to a blend for their time."""

from dataclasses import dataclass, field, replace
from typing import Any

from foldwise.training.crossval import Validated
from foldwise.training.recipe import Recipe


@dataclass(frozen=True)
class Variant:
    """A model of the line-up, with other `settings`, and `factors` on those that suit the data."""

    family: str
    label: str
    settings: dict[str, Any] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)

    def of(self, model: Validated) -> Recipe:
        """The user's own settings still hold."""
        own = model.recipe.settings
        return replace(
            model.recipe,
            name=f"{model.name}-{self.label}",
            settings=self.settings | own,
            factors={name: factor for name, factor in self.factors.items() if name not in own},
            values=[model.value],
            extends=False,
        )


PORTFOLIO = [
    Variant("trees", "slow", factors={"learning_rate": 0.4, "rounds": 2, "patience": 2}),
    Variant("mlp", "wide", {"layers": (256, 128)}),
    Variant("trees", "shallow", {"depth": 3}),
    Variant("trees", "deep", {"depth": 9}),
]
