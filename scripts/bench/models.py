"""Each model on each shape of input, beside its fastest peer at equal quality: features, path and
prediction for one fold, on one core.
"""

import warnings
from functools import partial
from itertools import product

from threadpoolctl import threadpool_limits

from foldwise.features.tree_inputs import fit_tree_inputs
from foldwise.models import BoostedTrees
from foldwise.training.crossval import LOG_LOSS, train
from foldwise.training.recipes import line_up, tree_settings

from .contests import every_shape
from .model_peers import EPOCHS, HASTE, PATHS, PEERS
from .quality import study_of
from .timing import LONG, race, timed

EQUAL = 1.005
MAX_DENSE = 1e8


def rows():
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name, contest in every_shape():
            for model in PEERS:
                yield _race(f"{name}, {model}", contest, model)


def _race(task, contest, model):
    """Each side's quickest setting that comes within EQUAL of the least loss that both reach."""
    (split, *_), table, y = study_of(contest.train, contest.y).splits, contest.train, contest.y

    def fold():
        return table.take(split.training), y[split.training], table.take(split.validation)

    def tried(settings):
        results = {name: timed(work, most=1) for name, work in settings.items()}
        return {
            name: (seconds, min(LOG_LOSS(y[split.validation], one) for one in predictions))
            for name, (seconds, predictions) in results.items()
        }

    def quickest(settings, results, target):
        reach = sorted(
            (seconds, name) for name, (seconds, loss) in results.items() if loss <= target
        )
        if reach[0][0] > LONG:
            return reach[0]
        return min((timed(settings[name], 1)[0], name) for _, name in reach[:2])

    ours = _our_settings(contest, model, fold)
    theirs = {name: lambda run=run: run(*fold()) for name, run in PEERS[model].items()}
    our_results = tried(ours)
    shipped = timed(ours["defaults"], 1)[0], our_results["defaults"][1]
    if model == "generative" and len(y) * sum(map(len, table.columns.levels)) > MAX_DENSE:
        return race(task, shipped[0], "", None, f"to {shipped[1]:.4f}; too large for the peer")
    their_results = tried(theirs)
    least = [min(loss for _, loss in side.values()) for side in (our_results, their_results)]
    seconds, setting = quickest(ours, our_results, EQUAL * max(least))
    peer_seconds, peer = quickest(theirs, their_results, EQUAL * max(least))
    note = f"to {max(least):.4f}"
    if len(ours) > 1:
        usual = min(result for name, result in their_results.items() if "," not in name)
        note += " with {}; defaults: ours {:.3g} s to {:.4f}, its {:.3g} s to {:.4f}".format(
            setting, *shipped, *usual
        )
    return race(task, seconds, peer, peer_seconds, note)


def _our_settings(contest, model, fold):
    def run(**options):
        study = study_of(contest.train, contest.y, model=(model,), **PATHS, **options)
        (recipe,), split = line_up(study.table, study.settings), study.splits[0]

        def fit():
            study.pilots.clear()
            return train(study, recipe, split).predictions

        return fit

    if model in ("logistic", "generative"):
        return {"defaults": run(features="plain")}
    if model == "trees":
        quicker = {f"one booster, rate x{n}": partial(_one_booster, fold, n) for n in (1, *HASTE)}
    else:
        quicker = {
            f"{features}, epochs {count}": run(features=features, epochs=count)
            for features, count in product(("plain", "rich"), EPOCHS)
        }
    return {"defaults": run(), **quicker}


def _one_booster(fold, haste):
    kept, y, held = fold()
    inputs, X = fit_tree_inputs(kept, y, 0)
    settings = tree_settings(*X.shape, y.max() + 1) | {"bags": 1, "parts": 10}
    settings["learning_rate"] *= haste
    model = BoostedTrees(categorical=inputs.categorical, patience=30 // haste, **settings)
    return [model.fit(X, y).predict_proba(inputs.transform(held))]
