"""What a run says as it goes, on standard error."""

import sys
from dataclasses import dataclass, field

from tqdm import tqdm

from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Validated


@dataclass
class Notes:
    """Calling it keeps a note for the report too; the other methods only print."""

    quiet: bool
    kept: list[str] = field(default_factory=list)

    def __call__(self, text: str) -> None:
        if text not in self.kept:
            self.kept.append(text)
            self.say(text)

    def say(self, text: str) -> None:
        if not self.quiet:
            tqdm.write(text, file=sys.stderr)
            sys.stderr.flush()

    def announce(self, loss_title: str, model: Validated) -> None:
        setting = f" at {model.recipe.tuned} {model.value:g}" if model.recipe.tuned else ""
        self.say(f"{model.name}: {loss_title} {model.validation[model.best, 0]:.4f}{setting}")
        if model.warning:
            self(f"Warning: {model.name}: {model.warning}")
        if model.cut_short:
            self(f"The time limit cut {model.name} short; it is kept as it was then.")

    def explain_choice(self, candidates: list[Candidate], sign: int) -> None:
        """`candidates` are the chosen one, and then the rest by score."""
        chosen, *others = candidates
        if chosen.combiner is None:
            return
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in chosen.weights.items())
        self.say(f"The {chosen.name}'s weights: {weights}")
        if sign * others[0].score > sign * chosen.score:
            self.say(f"{others[0].name} scores better, but luck could explain that.")
