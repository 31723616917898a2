"""Which models a run fits, and with which of the user's settings."""

import ast
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any

from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.options import Settings
from foldwise.training import feature_sets
from foldwise.training.catalogue import MODELS, suited_features
from foldwise.training.outside import load_estimator, outside_recipe
from foldwise.training.recipe import Recipe
from foldwise.training.study import Study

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
        if key.partition(".")[0] not in recipes:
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
    own = _shorthands(name, settings) | _assigned(name, settings)
    recipe = Recipe(name, name, kind, features=suited_features(study))
    if kind.path is not None:
        values = kind.path(len(study.y), recipe.features)
        given = own.pop(recipe.tuned or "", None)
        if given is not None:
            chosen = given if isinstance(given, list | tuple) else [given]
            values = _in_order(name, chosen, descending=values[0] > values[-1])
        recipe = replace(recipe, values=values, extends=given is None)
    return replace(recipe, settings=_checked(recipe, own) if own or not recipe.extends else {})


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
    return [
        f"--{'no-' * (name == 'normalize')}{name.replace('_', '-')} has no effect: it is for {use}."
        for name, use in needs.items()
        if getattr(settings, name) != getattr(Settings(), name)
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


def _assigned(name: str, settings: Settings) -> dict[str, Any]:
    """What --set gives this model."""
    return {
        key.partition(".")[2].replace("-", "_"): _parsed(value)
        for key, value in settings.set.items()
        if key.partition(".")[0] == name
    }


def _parsed(value: Any) -> Any:
    """Text that spells a Python value, such as 0.1, 256,128 or true, stands for that value."""
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.title() if value.isalpha() else value)
    except (ValueError, SyntaxError):
        return value


def _in_order(name: str, values: Any, descending: bool) -> list[float]:
    try:
        return sorted(set(map(float, values)), reverse=descending)
    except (TypeError, ValueError):
        raise InputError(
            f"--set {name}: the values to try must be numbers, not {values}."
        ) from None


def _checked(recipe: Recipe, own: dict[str, Any]) -> dict[str, Any]:
    """Settings are tried on the model now, so that a bad one stops the run before any work."""
    if not own and not recipe.kind.path:
        return {}  # and the model need not be imported yet
    model_class = recipe.kind.model_class
    declared = {one.name: one for one in fields(model_class)}
    for name, value in own.items():
        if name not in declared:
            close = get_close_matches(name, declared, 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(declared)}."
            raise InputError(f"--set {recipe.name}.{name}: no such setting. {hint}")
        own[name] = _typed(value, str(declared[name].type), f"--set {recipe.name}.{name}")
    for value in recipe.values:
        try:
            model_class(**own, **({recipe.tuned: value} if recipe.tuned else {})).check_settings()
        except (TypeError, ValueError) as error:
            raise InputError(f"{recipe.name}: {error}.") from error
    return own


def _typed(value: Any, declared: str, where: str) -> Any:
    if "tuple" in declared and value is not None:
        return tuple(value) if isinstance(value, list | tuple) else (value,)
    if isinstance(value, int) and not isinstance(value, bool) and "float" in declared:
        return float(value)
    if ("None" if value is None else type(value).__name__.rstrip("0123456789")) not in declared:
        wanted = declared.removeprefix("<class '").removesuffix("'>")
        raise InputError(f"{where} must be {wanted}, not {value!r}.")
    return value


def _outside(name: str, estimator: Any, study: Study) -> Recipe:
    own = _assigned(name, study.settings)
    if not isinstance(estimator, Model):
        return outside_recipe(name, estimator, own, study)
    # One of foldwise's own estimators is fitted as the table's models are, and so can be saved.
    home = (
        f"{type(estimator).__module__.removeprefix('foldwise.models.')}:{type(estimator).__name__}"
    )
    takes_blanks = getattr(estimator, "allows_missing", False)
    features = feature_sets.for_trees if takes_blanks else feature_sets.main_effects
    kind = replace(MODELS["mlp"], home=home, features=features, piloted=False)
    given = {one.name: getattr(estimator, one.name) for one in fields(estimator)}
    given.pop("categorical", None)
    recipe = Recipe(name, "outside", kind, features=study.settings.features)
    return replace(recipe, settings=given | _checked(recipe, own))


def _unused_name(name: str, taken: list[str]) -> str:
    """Names become file names, in which case may not count."""
    lowered, unused, copies = {one.lower() for one in taken}, name, 1
    while unused.lower() in lowered:
        copies += 1
        unused = f"{name}-{copies}"
    return unused
