"""Turning one labelled file into a local contest: train, test, sample and solution."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.contest import ids
from foldwise.contest.config import resolve_settings
from foldwise.contest.labels import Labels
from foldwise.contest.sample import own_shape
from foldwise.contest.sheet import Sheet, listed, numbered
from foldwise.contest.target import target_in_column
from foldwise.contest.text import open_table
from foldwise.errors import InputError
from foldwise.leaderboard.folders import new_folder
from foldwise.validation.folds import holdout_rows
from foldwise.validation.metrics import METRICS


def split(
    source: Path, out: Path, test_share: float = 0.3, keep_ids: bool = False, **options: Any
) -> list[str]:
    """Write the contest into `out`, and return lines that describe it.

    Rows are shuffled and numbered afresh, as a file's order and ids often follow its labels.
    """
    if source.is_dir():
        raise InputError(f"{source}: is a folder. Name the labelled file in it.")
    settings = resolve_settings(source, options)
    reader = open_table(source, settings.encoding, settings.header, settings.decimal)
    sheet = reader.read(range(len(reader.names)))
    found = target_in_column(sheet, [], None, settings)
    target, labels = found.place, found.labels
    assert target is not None
    metric = settings.metric or "accuracy"
    train, test, private = _draw(labels, test_share, metric, settings.seed, reader.name)

    id_places = _id_places(sheet, target, settings.id)
    target_name = reader.names[target] if reader.has_header else "label"
    id_name = (id_places and reader.has_header and reader.names[id_places[0]]) or "id"
    features = [place for place in range(len(reader.names)) if place not in (target, *id_places)]
    if not features and sheet.matrix is None:
        raise InputError(
            f"{reader.name}: has no column to predict from. Give a file with features."
        )
    # A feature that is called as the id or the target gives way.
    id_name, target_name, *names = numbered(
        [id_name, target_name, *(reader.names[p] for p in features)]
    )
    if keep_ids and id_places:
        row_ids = ids.read_ids(sheet, id_places[0])
        ids.check_unique(row_ids, reader)
    else:
        row_ids = np.empty(len(sheet), object)
        row_ids[np.concatenate([train, test])] = ids.counted_ids(0, len(sheet))
    answers = np.array(labels.classes, object)[labels.y]

    config = {"metric": metric}
    if len(labels.classes) == 2:
        config["positive"] = labels.classes[1]
    with new_folder(out) as folder:
        if sheet.matrix is None:
            config |= {"id": id_name, "target": target_name}
            config |= {"decimal": ","} if reader.decimal == "," else {}
            cells = {name: sheet.text(place) for name, place in zip(names, features, strict=True)}
            table = pd.DataFrame({id_name: row_ids, **cells, target_name: answers}, dtype=object)
            _write_csv(folder / "train.csv", table.iloc[train])
            _write_csv(folder / "test.csv", table.iloc[test, :-1])
        else:
            _write_libsvm(folder / "train.libsvm", sheet.matrix[train], answers[train])
            _write_libsvm(folder / "test.libsvm", sheet.matrix[test], np.full(len(test), "0"))
        usage = np.where(private, "Private", "Public")
        solution = {id_name: row_ids[test], target_name: answers[test], "Usage": usage}
        _write_csv(folder / "solution.csv", pd.DataFrame(solution))
        shares = np.bincount(labels.y[train]) / len(train)
        with (folder / "sample_submission.csv").open("wb") as stream:
            own_shape([id_name, target_name], labels.classes, metric).write(
                stream,
                row_ids[test],
                np.tile(shares, (len(test), 1)),
                np.full(len(test), shares.argmax()),
            )
        lines = [
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in config.items()
        ]
        (folder / "contest.toml").write_text("".join(lines), "utf-8")

    positive = f", positive class {config['positive']!r}" if "positive" in config else ""
    replaced = [reader.names[place] for place in id_places[keep_ids:]]
    return [
        f"{out}: {len(train):,} training rows, {(~private).sum():,} Public and {private.sum():,} "
        f"Private test rows; target {target_name!r}{positive}; metric {metric}.",
        *[f"The old ids in {listed(replaced)} are gone, as ids can give labels away."]
        * bool(replaced),
        f"Keep {out / 'solution.csv'} from the entrants.",
    ]


def _draw(
    labels: Labels, share: float, metric: str, seed: int, name: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shuffled training rows, shuffled test rows, and which of the latter are Private."""
    y, rng = labels.y, np.random.default_rng(seed)
    if metric == "f1":
        METRICS[metric](y, y)  # refuses many classes now, rather than in every entrant's run
    kept, held = holdout_rows(y, share, rng)
    unlearnable = ~np.isin(y[held], y[kept])
    train = rng.permutation(np.concatenate([kept, held[unlearnable]]))
    test = rng.permutation(held[~unlearnable])
    private = np.isin(np.arange(len(test)), holdout_rows(y[test], 0.5, rng)[1])
    parts = [test[private], test[~private]] if metric == "auc" else [test]
    if any(len(np.unique(y[part])) < 2 for part in parts):
        raise InputError(
            f"{name}: a test share of {share:g} of its {len(y):,} rows leaves too few of each "
            "class to score. Change --test-share, or add rows."
        )
    return train, test, private


def _id_places(sheet: Sheet, target: int, name: str | None) -> list[int]:
    """The id column, then any other that could tell a row's place in the file."""
    if sheet.matrix is not None:
        return []
    first = sheet.reader.require(name, "--id") if name else ids.find_id(sheet, [], [target])
    others = [place for place in ids.id_places(sheet.reader) if place not in (first, target)]
    unique = [place for place in others if ids.looks_like_ids(sheet, place)]
    return unique if first is None else [first, *unique]


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def _write_libsvm(path: Path, matrix: sparse.csr_array, labels: np.ndarray) -> None:
    """Test rows get a dummy label too: without one, a row of zeros would be an empty line."""
    cells = zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)
    pairs = [f"{index}:{value}".removesuffix(".0") for index, value in cells]
    with path.open("w", encoding="utf-8") as stream:
        for label, start, end in zip(labels, matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            print(label, *pairs[start:end], file=stream)
