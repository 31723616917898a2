"""Each model beside its fastest peer at equal quality: features, path and prediction for one fold,
on one core. Ridge takes census's 0s and 1s for amounts.
"""

import warnings
from dataclasses import replace
from functools import partial
from itertools import product

from threadpoolctl import threadpool_limits

from foldwise.pipeline import study_of
from foldwise.tasks.metrics import METRICS
from foldwise.tasks.task import Amounts
from foldwise.training.fitting import prepare, prepare_pilot, train
from foldwise.training.line_up import built_in

from . import generated
from .contests import CENSUS, load
from .model_peers import COSTS, EPOCHS, PEERS, PENALTIES, SHRINKAGES
from .timing import race, timed

EQUAL = 1.005
PATHS = {"penalty": PENALTIES, "shrinkage": SHRINKAGES, "cost": COSTS}
# These are the same model as their peers, so they get the same features.
AS_THE_PEER = {"logistic": {}, "linear": {}, "generative": {"generative.calibrate": False}}


def rows():
    warnings.simplefilter("ignore")
    census = study_of(load(CENSUS, metric="logloss", **PATHS))
    amounts = replace(census, task=Amounts(census.task.names), metric=METRICS["rmse"])
    many = study_of(load(generated.frame("26 classes"), metric="logloss", **PATHS))
    with threadpool_limits(1):
        yield _race("census", amounts, "linear")
        for name, study in {"census": census, "26 classes": many}.items():
            for model in ("logistic", "generative", "svm", "mlp"):
                yield _race(name, study, model)


def _race(name, study, model):
    """Each side's quickest setting that comes within EQUAL of the least loss that both reach."""
    split, outputs = study.splits[0], study.targets.shape[1]

    def their_fit(peer):
        kept, held = study.table.take(split.training), study.table.take(split.validation)
        return [one[:, -outputs:] for one in peer(kept, study.y[split.training], held)]

    def measured(work):
        seconds, predictions = timed(work, most=1)
        return seconds, min(study.mean_loss(split.validation, one) for one in predictions), work

    def quickest(side):
        near = {setting: one for setting, one in side.items() if one[1] <= EQUAL * goal}
        setting = min(near, key=lambda setting: near[setting][0])
        seconds, _, work = near[setting]
        return min(seconds, timed(work, budget=0.5, most=2)[0]), setting

    ours = {
        setting: measured(partial(_our_fit, study, model, options))
        for setting, options in _our_settings(model).items()
    }
    theirs = {setting: measured(partial(their_fit, peer)) for setting, peer in PEERS[model].items()}
    goal = max(min(loss for _, loss, _ in side.values()) for side in (ours, theirs))
    (seconds, setting), (peer_seconds, peer) = quickest(ours), quickest(theirs)
    note = f"to {goal:.4f}"
    if len(ours) > 1:
        note += " with {}; defaults: ours {:.3g} s to {:.4f}, its {:.3g} s to {:.4f}".format(
            setting, *ours["defaults"][:2], *next(iter(theirs.values()))[:2]
        )
    return race(f"{name}, {model}", seconds, peer, peer_seconds, note)


def _our_settings(model):
    if model in AS_THE_PEER:
        return {"plain": {"features": "plain", "set": AS_THE_PEER[model]}}
    return {"defaults": {}} | {
        f"{features}, epochs {count}": {
            "features": features,
            "epochs": count,
            "set": {"mlp.networks": 1},
        }
        for features, count in product(("plain", "rich"), EPOCHS)
    }


def _our_fit(study, model, options):
    study = replace(study, settings=replace(study.settings, **options))
    recipe, fold = built_in(model, study), prepare(0, study)
    pilot = prepare_pilot(study, fold) if recipe.piloted else None
    # As any fold but the first, which also measures curves for the report.
    return train(recipe, None, study, replace(fold, index=1), pilot).predictions
