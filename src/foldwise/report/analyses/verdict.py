"""Underfitting, overfitting or neither, from the loss on training rows and on validation rows."""

from dataclasses import dataclass
from typing import Any, Literal

from foldwise.models.linear import LinearScorer
from foldwise.training.crossval import Validated
from foldwise.training.study import Study

# Shares of the validation loss.
_WIDE_GAP = 0.2
_NARROW_GAP = 0.05
_CLEAR_GAIN = 0.02
# A gap below this is small, however near zero both losses are.
_SLIGHT_LOSS = 0.02
# Of what training gained over having no features, the share that new rows may lose.
_LOST_SHARE = 0.05
# With less than this share left of the error of having no features, little remains to be fitted.
_SOLVED = 0.02
# With less than this share of it gone, nothing was learned.
_NOTHING = 0.01

_NEW_COLUMNS = "New columns, made with knowledge of the subject, should gain more than tuning."


@dataclass(frozen=True)
class FitVerdict:
    """`remedy` is the kind of change that advice.py turns into a command."""

    name: Literal["underfitting", "overfitting", "neither"]
    finding: str
    advice: str
    remedy: Literal["restrain", "relax", "bend"] | None = None


@dataclass(frozen=True)
class Judge:
    """`blind_loss` and `blind_score` are those of a prediction that uses no features."""

    study: Study
    models: list[Validated]
    blind_loss: float
    blind_score: float

    def verdict(self, model: Validated) -> FitVerdict:
        training, validation = model.training[model.best, 0], _loss(model)
        gap, learned = validation - training, self.blind_loss - training
        if self._is_solved(model):
            advice = "Make sure that no column gives the target away."
            return FitVerdict("neither", "It is almost never wrong on new rows.", advice)
        is_wide = gap > _WIDE_GAP * validation and gap > _LOST_SHARE * learned
        memorises = model.recipe.kind.memorises
        if not memorises and gap > _SLIGHT_LOSS and (is_wide or gap > learned / 2):
            return _overfitting(model)
        if validation > (1 - _NOTHING) * self.blind_loss:
            advice = "Check the target, and add columns that say more about it."
            return FitVerdict("underfitting", "It has found next to nothing to learn from.", advice)
        if memorises:
            finding = "It is built to remember its training rows, so that gap says little."
            return FitVerdict("neither", finding, _NEW_COLUMNS)
        if gap < _NARROW_GAP * validation and (found := self._underfitting(model)):
            return found
        return FitVerdict(
            "neither",
            "That gap is no concern, and nothing shows it to be too simple.",
            _NEW_COLUMNS,
        )

    def describe(self, model: Validated, curve: dict[str, Any] | None) -> dict[str, Any]:
        """`curve` is the model's learning curve."""
        verdict, title = self.verdict(model), self.study.loss_title
        reason = (
            f"Its {title} is {model.training[model.best, 0]:.4f} on training rows and "
            f"{_loss(model):.4f} on validation rows, against {self.blind_loss:.4f} with no "
            f"features at all. {verdict.finding}"
        )
        advice = verdict.advice
        if curve and curve["validation_loss"][-2] > 0:
            gain = 1 - curve["validation_loss"][-1] / curve["validation_loss"][-2]
            change = "cut" if gain >= 0 else "raised"
            reason += f" The last doubling of the rows {change} that loss by {abs(gain):.1%}."
            advice += f" More rows {'should help' if gain > _CLEAR_GAIN else 'would add little'}."
        return {
            "model": model.name,
            "verdict": verdict.name,
            "reason": reason,
            "advice": advice,
            "learning_curve": curve,
        }

    def _is_solved(self, model: Validated) -> bool:
        """Timid probabilities keep the loss high even when every label is right."""
        metric, score = self.study.metric, model.validation[model.best, 1]
        is_bounded = metric.higher_is_better and metric.most == 1
        return bool(
            _loss(model) < _SOLVED * self.blind_loss
            or (is_bounded and 1 - score < _SOLVED * (1 - self.blind_score))
        )

    def _underfitting(self, model: Validated) -> FitVerdict | None:
        """Equal losses alone may mean that only noise is left, so this needs a second sign."""
        losses, loss, tuned = model.validation[:, 0], _loss(model), model.recipe.tuned
        if (
            model.best == len(losses) - 1 > 0
            and losses[-2] > (1 + _CLEAR_GAIN) * loss
            and model.value
        ):
            finding = f"The loss was still falling at the mildest {tuned} tried."
            return FitVerdict("underfitting", finding, f"Try a milder {tuned}.", "relax")
        rival = min(self.models, key=_loss)
        if _loss(rival) < (1 - _NARROW_GAP) * loss:
            finding = f"It misses patterns that {rival.name} finds."
            return FitVerdict("underfitting", finding, "Leave it to the blend to weigh the two.")
        is_straight = all(
            isinstance(other.members[0].scorer, LinearScorer) and other.recipe.features == "plain"
            for other in self.models
        )
        if is_straight and loss > 0.25 * self.blind_loss:
            finding = "It does no better on rows it has seen, and only straight lines were tried."
            return FitVerdict(
                "underfitting", finding, "Try features or models that can bend.", "bend"
            )
        return None


def _overfitting(model: Validated) -> FitVerdict:
    finding = "It fits its training rows clearly better than new ones."
    if model.best > 0:  # paths start at their strictest value
        advice = f"A stricter {model.recipe.tuned} scored worse, so tuning will not cure that."
        return FitVerdict("overfitting", finding, f"{advice} More rows or fewer noisy columns may.")
    return FitVerdict("overfitting", finding, "Stricter settings may score better.", "restrain")


def _loss(model: Validated) -> float:
    return float(model.validation[model.best, 0])
