"""What an entrant would write without foldwise: five folds of LightGBM, from files to an entry.

python peer_script.py submit TRAIN TEST OUT SETTINGS
python peer_script.py predict TEST OUT
"""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

sys.modules["sklearn"] = None  # LightGBM starts in half the time where that is not installed
import lightgbm  # noqa: E402

CORES = 2


def submit(train, test, out, settings):
    settings = json.loads(settings)
    X = pd.read_csv(train, engine="pyarrow").drop(columns="id")
    y, classes = pd.factorize(X.pop(X.columns[-1]), sort=True)
    categories = dict.fromkeys(settings.pop("categories"), "category")
    X = X.astype(categories)
    many = {"objective": "multiclass", "num_class": len(classes)}
    settings |= many if len(classes) > 2 else {"objective": "binary"}
    settings |= {"verbose": -1, "cat_smooth": 50}
    data = lightgbm.Dataset(X, y, params=settings | {"n_jobs": CORES}).construct()
    part = np.random.default_rng(0).permutation(len(y)) % 50

    def fit(fold):
        held = part % 5 == fold
        inner, rest = (np.flatnonzero(~held & side) for side in (part >= 5, part < 5))
        model = lightgbm.train(settings, data.subset(inner), valid_sets=[data.subset(rest)])
        stated = probabilities(model, X[held])
        return model, -np.log(stated[np.arange(len(stated)), y[held]]).mean()

    with ThreadPoolExecutor(CORES) as pool:
        models, losses = zip(*pool.map(fit, range(5)), strict=True)
    Path(out, "peer.pickle").write_bytes(pickle.dumps((models, categories)))
    Path(out, "peer.json").write_text(json.dumps(np.mean(losses)))
    write_entry(models, categories, test, out)


def predict(test, out):
    write_entry(*pickle.loads(Path(out, "peer.pickle").read_bytes()), test, out)


def probabilities(model, X):
    stated = model.predict(X, num_threads=1)
    return stated if stated.ndim == 2 else np.column_stack([1 - stated, stated])


def write_entry(models, categories, test, out):
    X = pd.read_csv(test, engine="pyarrow").set_index("id").astype(categories)
    with ThreadPoolExecutor(CORES) as pool:
        mean = np.mean([*pool.map(lambda model: probabilities(model, X), models)], axis=0)
    pd.Series(mean.argmax(axis=1), X.index, name="label").to_csv(Path(out, "peer.csv"))


if __name__ == "__main__":
    {"submit": submit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
