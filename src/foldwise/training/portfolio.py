"""The settings that a search tries, in order of their value to a blend for their time."""

from dataclasses import dataclass, field, replace
from typing import Any

from foldwise.training.recipe import Recipe


@dataclass(frozen=True)
class Variant:
    """A model of the line-up, with other `settings`, and `factors` on those that suit the data."""

    family: str
    label: str
    settings: dict[str, Any] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)
    features: str | None = None

    def of(self, recipe: Recipe) -> Recipe:
        """The user's own settings still hold. Many trials average their luck away, so each predicts
        by one fit of all the rows.
        """
        own = recipe.settings
        return replace(
            recipe,
            name=f"{recipe.name}-{self.label}",
            kind=replace(recipe.kind, refit=True),
            settings=self.settings | own,
            factors={name: factor for name, factor in self.factors.items() if name not in own},
            features=self.features or recipe.features,
        )


_PATIENT = {"layers": (256, 128), "patience": 6}

PORTFOLIO = [
    Variant("trees", "slow", factors={"learning_rate": 0.4, "rounds": 2, "patience": 2}),
    Variant("trees", "shallow", {"clip": 1.5}, {"depth": 0.6, "rounds": 2, "patience": 2}),
    Variant("mlp", "wide", _PATIENT | {"dropout": 0.2}),
    Variant("forest", "best-cuts", {"cuts": "best"}, {"column_share": 0.6, "trees": 2}),
    Variant("mlp", "deep", {"layers": (96, 96, 96), "patience": 4}),
    Variant("trees", "deep", factors={"depth": 1.6, "column_share": 0.6, "learning_rate": 0.7}),
    Variant("mlp", "compact", _PATIENT, features="compact"),
    Variant("kernel", "smooth", {"bandwidth": 6.0, "reweightings": 4}),
    Variant("forest", "reseeded", factors={"trees": 2}),
    Variant("mlp", "reseeded"),
    Variant("trees", "reseeded"),
]
