"""Which models a run fits, and with which of the user's settings."""

from dataclasses import fields, replace
from typing import Any

from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.training import feature_sets
from foldwise.training.assignments import assigned, checked
from foldwise.training.catalogue import MODELS
from foldwise.training.outside import check_methods, load_estimator, outside_recipe
from foldwise.training.recipe import Recipe
from foldwise.training.study import Study
from foldwise.training.suiting import suited_features

QUICK = "quick"
_QUICK_ROWS = 4000
_RESERVED = {"blend", "stack", QUICK, "id", "fold", "label", "answer", "weight", "unit", *MODELS}

_DESCENT = ("logistic", "linear", "svm", "mlp")
# Options that stand for a setting of some models: the setting's name, and those models.
SHORTHANDS = {
    "penalty": ("penalty", ("logistic", "linear")),
    "cost": ("C", ("svm",)),
    "shrinkage": ("shrinkage", ("generative",)),
    "layers": ("layers", ("mlp",)),
    "solver": ("solver", _DESCENT),
    "epochs": ("epochs", _DESCENT),
    "batch_size": ("batch_size", _DESCENT),
    "learning_rate": ("learning_rate", ("trees", *_DESCENT)),
}
_ONLY_FOR_DESCENT = ("epochs", "batch_size", "learning_rate")


def line_up(study: Study) -> list[Recipe]:
    """The models asked for, or else those that suit the task."""
    settings = study.settings
    recipes: dict[str, Recipe] = {}
    for model in settings.model or _default_models(study):
        if isinstance(model, str) and model in MODELS:
            recipes[model] = built_in(model, study)
        else:
            name, estimator = load_estimator(model)
            name = _unused_name(name, [*_RESERVED, *recipes])
            recipes[name] = _outside(name, estimator, study)
    for key in settings.set:
        if key.partition(".")[0] not in (*recipes, *MODELS):
            raise InputError(
                f"--set {key}: this run has no such model. It has {', '.join(recipes)}."
            )
    if len(rated := _readers("learning_rate", list(recipes.values()), settings)) > 1:
        choices = " or ".join(f"--set {n}.learning_rate={settings.learning_rate:g}" for n in rated)
        raise InputError(f"--learning-rate suits one model only. Which is it for? Give {choices}.")
    return list(recipes.values())


def built_in(name: str, study: Study) -> Recipe:
    kind, settings = MODELS[name], study.settings
    if study.task.loss not in kind.losses:
        suitable = [other for other in MODELS if study.task.loss in MODELS[other].losses]
        raise InputError(
            f"--model {name} cannot predict what {study.metric.name} scores. "
            f"Choose from {', '.join(suitable)}."
        )
    own = _shorthands(name, settings) | assigned(name, settings)
    recipe = Recipe(name, name, kind, features=suited_features(study))
    if kind.path is not None:
        values = kind.path(study, recipe.features)
        given = own.pop(recipe.tuned or "", None)
        if given is not None:
            chosen = given if isinstance(given, list | tuple) else [given]
            values = _in_order(name, chosen, descending=values[0] > values[-1])
        recipe = replace(recipe, values=values, extends=given is None)
    # With nothing of the user's to check, the model need not be imported yet.
    is_users = own or (kind.path and not recipe.extends)
    return replace(recipe, settings=checked(recipe, own)) if is_users else recipe


def quick_model(study: Study) -> Recipe:
    """A linear model of a few rows' plain features, so that any time limit leaves an entry."""
    name = "linear" if study.loss.fits_amounts else "logistic"
    kind = replace(MODELS[name], refit=False)
    values = [0.1, 0.01, 0.001]
    return Recipe(QUICK, name, kind, values=values, features="plain", most_rows=_QUICK_ROWS)


def unused_options(recipes: list[Recipe], settings: Settings) -> list[str]:
    """A sentence for each option that was given, but that nothing in this run reads."""
    descent = "mini-batch descent, such as --solver adagrad"
    needs = {
        option: descent if option in _ONLY_FOR_DESCENT else f"--model {' or '.join(models)}"
        for option, (_, models) in SHORTHANDS.items()
        if not _readers(option, recipes, settings)
    }
    if settings.features != "plain":
        needs["normalize"] = "--features plain"
    if settings.holdout or settings.fold_column:
        needs["folds"] = "folds that are drawn"
    unread = [
        f"--{'no-' * (name == 'normalize')}{name.replace('_', '-')} has no effect: it is for {use}."
        for name, use in needs.items()
        if getattr(settings, name) != getattr(Settings(), name)
    ]
    return unread + [
        f"--set {key} has no effect: it is for --model {model}."
        for key in settings.set
        if (model := key.partition(".")[0]) not in [recipe.name for recipe in recipes]
    ]


def _default_models(study: Study) -> list[str]:
    suitable = [name for name, kind in MODELS.items() if study.task.loss in kind.losses]
    if study.settings.features == "plain":  # the course's own models
        return [name for name in ("generative", "logistic", "linear") if name in suitable]
    return [name for name in suitable if MODELS[name].cost(study) != "asked"]


def _readers(option: str, recipes: list[Recipe], settings: Settings) -> list[str]:
    """The models of this run that an option which was given would change."""
    setting, families = SHORTHANDS[option]
    return [
        recipe.name
        for recipe in recipes
        if getattr(settings, option) not in (None, ())
        and recipe.family in families
        and not (
            setting in _ONLY_FOR_DESCENT
            and recipe.family in ("logistic", "linear")
            and recipe.settings.get("solver", "lbfgs") == "lbfgs"
        )
    ]


def _shorthands(name: str, settings: Settings) -> dict[str, Any]:
    given = {
        setting: getattr(settings, option)
        for option, (setting, families) in SHORTHANDS.items()
        if name in families and getattr(settings, option) not in (None, ())
    }
    if given.get("solver") == "lbfgs":  # the default where it exists, and no rule of descent
        del given["solver"]
    return given


def _in_order(name: str, values: Any, descending: bool) -> list[float]:
    try:
        return sorted(set(map(float, values)), reverse=descending)
    except (TypeError, ValueError):
        raise InputError(
            f"--set {name}: the values to try must be numbers, not {values}."
        ) from None


def _outside(name: str, estimator: Any, study: Study) -> Recipe:
    own = assigned(name, study.settings)
    check_methods(name, estimator, study)
    module = type(estimator).__module__
    if not module.startswith("foldwise.models."):
        return outside_recipe(name, estimator, own, study)
    # One of foldwise's own estimators is fitted as the table's models are, and so can be saved.
    home = f"{module.removeprefix('foldwise.models.')}:{type(estimator).__name__}"
    takes_blanks = getattr(estimator, "allows_missing", False)
    features = feature_sets.for_trees if takes_blanks else feature_sets.main_effects
    kind = replace(MODELS["mlp"], home=home, features=features, piloted=False)
    given = {one.name: getattr(estimator, one.name) for one in fields(estimator)}
    given.pop("categorical", None)
    recipe = Recipe(name, "outside", kind, features=study.settings.features)
    return replace(recipe, settings=given | checked(recipe, own))


def _unused_name(name: str, taken: list[str]) -> str:
    """Names become file names, in which case may not count."""
    lowered, unused, copies = {one.lower() for one in taken}, name, 1
    while unused.lower() in lowered:
        copies += 1
        unused = f"{name}-{copies}"
    return unused
