"""Underfitting, overfitting or neither, from log losses, and what to try next."""

from typing import Any

from foldwise.models.linear import LinearScorer
from foldwise.options import Settings
from foldwise.training.crossval import Validated

# Shares of the validation loss.
_WIDE_GAP = 0.2
_NARROW_GAP = 0.05
_CLEAR_GAIN = 0.02
# A gap below this is small, however near zero both losses are.
_SLIGHT_LOSS = 0.02
# Of what training gained over having no features, the share that new rows may lose.
_LOST_SHARE = 0.05

_TO_RESTRAIN = {
    "logistic": "Try a larger --penalty",
    "generative": "Try a larger --shrinkage",
    "svm": "Try a smaller --cost",
    "mlp": "Try narrower --layers",
    "trees": "Try a smaller --learning-rate",
}


def judge_fit(
    model: Validated,
    models: list[Validated],
    blind_loss: float,
    settings: Settings,
    curve: dict[str, Any] | None = None,
) -> dict[str, str]:
    """`blind_loss` is the log loss without features; `curve` is the model's learning curve."""
    training, validation = model.training[model.best, 0], model.validation[model.best, 0]
    gap = (validation - training) / max(validation, _SLIGHT_LOSS / _WIDE_GAP)
    reason = (
        f"Its log loss is {training:.4f} on training rows and {validation:.4f} on validation "
        f"rows, against {blind_loss:.4f} with no features at all."
    )
    trend = more_rows = ""
    if curve:
        before, after = curve["validation_loss"][-2:]
        gain = 1 - after / before
        change = "cut" if gain >= 0 else "raised"
        trend = f" The last doubling of the rows {change} the validation loss by {abs(gain):.1%}."
        more_rows = f" More rows {'should help' if gain > _CLEAR_GAIN else 'would add little'}."

    if gap > _WIDE_GAP and validation - training > _LOST_SHARE * (blind_loss - training):
        verdict, finding = "overfitting", "It fits its training rows clearly better than new ones."
        advice = _to_restrain(model)
    elif gap < _NARROW_GAP and (sign := _too_simple(model, models, blind_loss, settings)):
        verdict, (finding, advice) = "underfitting", sign
    else:
        verdict, finding = "neither", "Most of what it learns carries over to new rows."
        advice = "New columns, made with knowledge of the subject, should gain more than tuning."
    return {
        "verdict": verdict,
        "reason": f"{reason} {finding}{trend}",
        "advice": advice + more_rows,
    }


def _to_restrain(model: Validated) -> str:
    otherwise = "leave out noisy or id-like columns with --drop, or blend it with other models."
    name = model.recipe.name
    if model.best > 0:  # paths start at their strictest value
        return f"A stricter {model.recipe.tuned} scored worse, so {otherwise}"
    return f"{_TO_RESTRAIN.get(name, 'Try stricter settings')}, {otherwise}"


def _too_simple(
    model: Validated, models: list[Validated], blind_loss: float, settings: Settings
) -> tuple[str, str] | None:
    """Equal losses alone may mean a perfect fit, so underfitting needs a second sign."""
    losses = model.validation[:, 0]
    loss = losses[model.best]
    rival = min(models, key=lambda other: other.validation[other.best, 0])
    if loss > 0.95 * blind_loss:
        advice = "Check the target, and add columns that say more about it."
        return "It has found next to nothing to learn from.", advice
    if model.best == len(losses) - 1 > 0 and losses[-2] > (1 + _CLEAR_GAIN) * loss:
        finding = f"The loss was still falling at the mildest {model.recipe.tuned} tried."
        return finding, f"Extend the path with --{model.recipe.tuned}."
    if rival.validation[rival.best, 0] < (1 - _NARROW_GAP) * loss:
        name = rival.recipe.name
        return f"It misses patterns that {name} finds.", f"Prefer {name}."
    linear = all(isinstance(other.members[0].scorer, LinearScorer) for other in models)
    if linear and settings.features == "plain" and loss > 0.25 * blind_loss:
        finding = "It does no better on rows it has seen, and only straight lines were tried."
        return finding, "Try --features rich or --model trees."
    return None
