"""What to try next. Every step is a whole command, which writes to a folder of its own."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from foldwise.report.analyses.verdict import FitVerdict, Judge
from foldwise.report.commands import Commands
from foldwise.report.run import FinishedRun
from foldwise.training.candidates import BLEND
from foldwise.training.catalogue import MODELS
from foldwise.training.crossval import Validated
from foldwise.training.line_up import QUICK, SHORTHANDS
from foldwise.training.portfolio import PORTFOLIO

# More time is worth asking for only in steps of at least this factor.
_MORE_TIME = 4
_ADDED_MODELS = 2  # the first in the table, which are worth the most for their time
_BUDGETS = (30, 60, 120, 300, 600, 1800, 3600)


@dataclass(frozen=True)
class Advice:
    """`changes` are to the run's settings, and `name` names the folder that it writes to."""

    name: str
    text: str
    changes: dict[str, Any]


def next_steps(run: FinishedRun, judge: Judge, commands: Commands) -> list[dict[str, str]]:
    """A step that the models would refuse is left out."""
    best = _settable(run)[0]
    verdict = judge.verdict(best)
    steps = [*_lift_limit(run), *_retune(run, best, verdict), *_widen(run, verdict), *_search(run)]
    return [
        {"text": step.text, "command": command}
        for step in steps
        if (command := commands.changed(f"try-{step.name}", **step.changes))
    ]


def without_columns(run: FinishedRun, names: list[str], commands: Commands) -> str | None:
    """The run without the file's columns that gave these of the table's."""
    settings, schema = run.study.settings, run.contest.schema
    sources = {name: schema.source_of(name) for name in schema.derivations}  # none for LIBSVM
    dropped = dict.fromkeys(sources[name] for name in names if name in sources)
    # A transform may need the columns, and a run needs at least one.
    if (
        settings.transform is not None
        or not run.models
        or not 0 < len(dropped) < len({*sources.values()})
    ):
        return None
    kinds = {
        kind: tuple(name for name in getattr(settings, kind) if name not in dropped)
        for kind in ("categorical", "numeric")
    }
    return commands.changed("try-drop", drop=(*settings.drop, *dropped), **kinds)


def _settable(run: FinishedRun) -> list[Validated]:
    """The models that options can name, best first. Those of a search have seeds of their own."""
    return [model for model in run.ranked_models if not model.recipe.seed]


def _lift_limit(run: FinishedRun) -> Iterator[Advice]:
    limit = run.study.settings.time_limit
    was_tight = any(model.cut_short for model in run.models) or QUICK in run.chosen.weights
    if limit and was_tight:
        text = f"Give the models time to finish. The limit was {limit:g} seconds."
        yield Advice("time", text, {"time_limit": _more_seconds(limit)})


def _retune(run: FinishedRun, model: Validated, verdict: FitVerdict) -> Iterator[Advice]:
    settings, recipe = run.study.settings, model.recipe
    setting, factor = recipe.kind.advice
    today = model.settings.get(setting)
    if today is None or verdict.name == "neither":
        return
    usual = set(recipe.kind.path(run.study, recipe.features)) if recipe.kind.path else set()
    if not recipe.extends and usual - set(recipe.values):  # the user chose the values to try
        value = ",".join(f"{one:g}" for one in sorted({today, *usual}))
        change = "let the folds choose among more"
    elif verdict.remedy in ("restrain", "relax"):
        moved = today * factor if verdict.remedy == "restrain" else today / factor
        value = str(round(moved)) if isinstance(today, int) else f"{moved:.3g}"
        change = f"try {value}"
    else:
        return
    if value != f"{today:g}":
        text = f"{model.name} is {verdict.name}. Its {setting} is {today:.3g} today; {change}."
        overruled = {
            option: ()
            for option, (name, models) in SHORTHANDS.items()
            if name == setting and model.name in models
        }
        assigned = settings.set | {f"{model.name}.{setting}": value}
        yield Advice(setting, text, overruled | {"set": assigned})


def _widen(run: FinishedRun, verdict: FitVerdict) -> Iterator[Advice]:
    """For a run that was held to plain features, or to some of the usual models."""
    settings, loss = run.study.settings, run.study.task.loss
    if verdict.remedy == "bend" and settings.features == "plain":
        text = "Let the models bend: use rich features. Today they are plain."
        yield Advice("rich", text, {"features": "rich", "penalty": (), "normalize": True})
    absent = [
        name
        for name, kind in MODELS.items()
        if loss in kind.losses and name not in settings.model and kind.cost(run.study) == "always"
    ][:_ADDED_MODELS]
    if settings.model and absent:
        names = ", ".join(model.name for model in _settable(run))
        text = (
            f"Add {' and '.join(absent)}: a blend gains from models that differ. Today's: {names}."
        )
        yield Advice("models", text, {"model": (*settings.model, *absent)})


def _search(run: FinishedRun) -> Iterator[Advice]:
    settings = run.study.settings
    blend = next((one for one in run.candidates if one.name == BLEND), run.chosen)
    used = {model.recipe.family for model in run.models if model.name in blend.weights}
    if settings.time_limit or not used & {variant.family for variant in PORTFOLIO}:
        return
    if settings.trials and not settings.budget:
        text = f"Search further. Today's search had {settings.trials} trials."
        yield Advice("trials", text, {"trials": _MORE_TIME * settings.trials})
        return
    spent = max(time.monotonic() - run.started, settings.budget or 0)
    today = (
        f"Today's budget was {settings.budget:g} seconds"
        if settings.budget
        else "This run had no search"
    )
    text = f"Search other settings and seeds, and blend them. {today}."
    yield Advice("budget", text, {"budget": _more_seconds(spent), "trials": None})


def _more_seconds(seconds: float) -> int:
    wanted = _MORE_TIME * seconds
    return next((budget for budget in _BUDGETS if budget >= wanted), round(wanted))
