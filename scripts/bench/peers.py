"""Our typed columns, in the forms that the peers take."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def frame(table):
    """A table as the boosters like it: categories marked as such."""
    if sparse.issparse(table.numbers):
        return pd.DataFrame(table.numbers.toarray()).add_prefix("n")
    categories = {
        f"c{index}": pd.Categorical.from_codes(table.codes[:, index], range(len(levels)))
        for index, levels in enumerate(table.columns.levels)
    }
    numbers = pd.DataFrame(table.numbers).add_prefix("n")
    return pd.concat([numbers, pd.DataFrame(categories, index=numbers.index)], axis=1)


def one_hot(train, test):
    """Scaled numbers and plain indicators, fitted on `train`."""
    parts = []
    if sparse.issparse(train.numbers):
        parts.append([train.numbers, test.numbers])
    elif train.numbers.shape[1]:
        scaler = StandardScaler().fit(train.numbers)
        parts.append([np.nan_to_num(scaler.transform(part.numbers)) for part in (train, test)])
    if train.codes.shape[1]:
        encoder = OneHotEncoder(handle_unknown="ignore").fit(train.codes)
        parts.append([encoder.transform(part.codes) for part in (train, test)])
    return [
        side[0] if len(side) == 1 else sparse.hstack(side, "csr")
        for side in zip(*parts, strict=True)
    ]
