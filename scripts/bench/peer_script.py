"""What an entrant would write without foldwise: five folds of LightGBM, from files to an entry.

python peer_script.py submit TRAIN TEST OUT SETTINGS
python peer_script.py predict TEST OUT
"""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd


def submit(train, test, out, settings):
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedKFold, train_test_split

    settings = json.loads(settings)
    X = read(train).drop(columns="id")
    y, _ = pd.factorize(X.pop(X.columns[-1]), sort=True)
    X = X.astype(
        dict.fromkeys([*X.select_dtypes(exclude="number"), *settings.pop("codes")], "category")
    )

    def fit(split):
        inner, rest = train_test_split(split[0], test_size=0.1, random_state=0)
        model = lightgbm.LGBMClassifier(verbose=-1, cat_smooth=50, **settings)
        model.fit(X.iloc[inner], y[inner], eval_set=[(X.iloc[rest], y[rest])])
        return model, log_loss(y[split[1]], model.predict_proba(X.iloc[split[1]]))

    with ThreadPoolExecutor(2) as pool:
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)
        models, losses = zip(*pool.map(fit, folds), strict=True)
    kinds = X.select_dtypes("category").dtypes.to_dict()
    Path(out, "peer.pickle").write_bytes(pickle.dumps((models, kinds)))
    Path(out, "peer.json").write_text(json.dumps(np.mean(losses)))
    write_entry(models, kinds, test, out)


def predict(test, out):
    write_entry(*pickle.loads(Path(out, "peer.pickle").read_bytes()), test, out)


def read(path):
    return pd.read_csv(path, engine="pyarrow")


def write_entry(models, kinds, test, out):
    X = read(test).set_index("id").astype(kinds)
    with ThreadPoolExecutor(2) as pool:
        mean = np.mean([*pool.map(lambda model: model.predict_proba(X), models)], axis=0)
    pd.Series(mean.argmax(axis=1), X.index, name="label").to_csv(Path(out, "peer.csv"))


if __name__ == "__main__":
    {"submit": submit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
