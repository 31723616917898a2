"""Turning one labelled file into a local contest: train, test, sample and solution."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.contest import ids
from foldwise.contest.config import CONFIG_NAME, resolve_settings
from foldwise.contest.labels import Labels
from foldwise.contest.load import load_contest
from foldwise.contest.sample import own_shape
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Reader, Sheet, listed, numbered
from foldwise.contest.target import target_in_column
from foldwise.contest.text import open_table
from foldwise.errors import InputError
from foldwise.leaderboard.folders import new_folder
from foldwise.options import Settings
from foldwise.tasks.metrics import METRICS
from foldwise.training.folds import holdout_rows


def split(
    source: Path, out: Path, test_share: float = 0.3, keep_ids: bool = False, **options: Any
) -> list[str]:
    """Write the contest into `out`, and return lines that describe it.

    Rows are shuffled and numbered afresh, as a file's order and ids often follow its labels.
    """
    if source.is_dir():
        raise InputError(f"{source}: is a folder. Name the labelled file in it.")
    settings = resolve_settings(source, options)
    with new_folder(out) as folder:
        load_contest(source, settings)  # a bad cell is named by its line here, not in the copy
        reader = open_table(source, settings.encoding, settings.header, settings.decimal)
        sheet = reader.read(range(len(reader.names)))
        target = target_in_column(sheet, [], None, settings)
        labels, metric = target.labels, settings.metric or "accuracy"
        train, test, private = _draw(labels, test_share, metric, settings.seed, reader.name)

        id_places = _id_places(sheet, target.place or 0, settings)
        header, features = _names(reader, target.place or 0, id_places, settings)
        if keep_ids and id_places:
            row_ids = sheet.text(id_places[0])
        else:
            row_ids = np.empty(len(sheet), object)
            row_ids[np.concatenate([train, test])] = ids.counted_ids(0, len(sheet))
        answers = np.array(labels.classes, object)[labels.y]

        config: dict[str, Any] = {"metric": metric}
        config["positive"] = labels.classes[1] if len(labels.classes) == 2 else None
        if sheet.matrix is None:
            config |= {"id": header[0], "target": header[1], **_hints(reader, features, settings)}
            cells = {name: sheet.text(place) for place, name in features.items()}
            table = pd.DataFrame({header[0]: row_ids, **cells, header[1]: answers}, dtype=object)
            _write_csv(folder / "train.csv", table.iloc[train])
            _write_csv(folder / "test.csv", table.iloc[test, :-1])
        else:
            _write_libsvm(folder / "train.libsvm", sheet.matrix[train], answers[train])
            _write_libsvm(folder / "test.libsvm", sheet.matrix[test], np.full(len(test), "0"))
        solution = pd.DataFrame({header[0]: row_ids[test], header[1]: answers[test]})
        solution["Usage"] = np.where(private, "Private", "Public")
        _write_csv(folder / "solution.csv", solution)
        shape = own_shape(header, labels.classes, metric)
        _write_sample(folder / "sample_submission.csv", shape, row_ids[test], labels.y[train])
        _write_toml(folder / CONFIG_NAME, config)

    positive = f", positive class {config['positive']!r}" if config["positive"] else ""
    lines = [
        f"{out}: {len(train):,} training rows, {(~private).sum():,} Public and {private.sum():,} "
        f"Private test rows; target {header[1]!r}{positive}; metric {metric}."
    ]
    if gone := [reader.names[place] for place in id_places[keep_ids:]]:
        lines.append(f"The old ids in {listed(gone)} are left out, as ids can give labels away.")
    return [*lines, f"Keep {out / 'solution.csv'} from the entrants."]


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


def _id_places(sheet: Sheet, target: int, settings: Settings) -> list[int]:
    """The id column, then any other that could tell a row's place in the file."""
    if sheet.matrix is not None:
        return []
    taken = {target, *sheet.reader.places([*settings.numeric, *settings.categorical])}
    first = ids.find_id(sheet, [settings.id] if settings.id else [], taken)
    others = [place for place in ids.id_places(sheet.reader) if place not in {first, *taken}]
    unique = [place for place in others if ids.looks_like_ids(sheet, place)]
    return unique if first is None else [first, *unique]


def _names(
    reader: Reader, target: int, id_places: list[int], settings: Settings
) -> tuple[list[str], dict[int, str]]:
    """An entry's header, and each feature's name by its place. No name repeats."""
    header = ["id", "label"]
    if reader.has_header:
        header = [(id_places and reader.names[id_places[0]]) or "id", reader.names[target]]
    left_out = {target, *id_places, *reader.places(settings.drop)}
    places = [place for place in range(len(reader.names)) if place not in left_out]
    names = numbered([*header, *(reader.names[place] for place in places)])
    return names[:2], dict(zip(places, names[2:], strict=True))


def _hints(reader: Reader, features: dict[int, str], settings: Settings) -> dict[str, Any]:
    """What the options or the whole file made clear, and a part of it might not."""
    hints: dict[str, Any] = {"day_first": settings.day_first}
    hints["decimal"] = settings.decimal or ("," if reader.decimal == "," else None)
    for kind in ("categorical", "numeric"):
        places = reader.places(getattr(settings, kind))
        hints[kind] = [name for place, name in features.items() if place in places] or None
    return hints


def _write_toml(path: Path, config: dict[str, Any]) -> None:
    """JSON's strings, lists and booleans are TOML's too."""
    given = {key: value for key, value in config.items() if value is not None}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given.items()]
    path.write_text("".join(lines), "utf-8")


def _write_sample(path: Path, shape: EntryShape, test_ids: np.ndarray, y: np.ndarray) -> None:
    """The classes' shares, or the commonest class after a row that shows each one's spelling."""
    shares, rows = np.bincount(y) / len(y), len(test_ids)
    labels = np.where(np.arange(rows) < len(shares), np.arange(rows), shares.argmax())
    with path.open("wb") as stream:
        shape.write(stream, test_ids, np.tile(shares, (rows, 1)), labels)


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def _write_libsvm(path: Path, matrix: sparse.csr_array, labels: np.ndarray) -> None:
    """Test rows get a dummy label too: without one, a row of zeros would be an empty line."""
    cells = zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)
    pairs = [f"{index}:{value}".removesuffix(".0") for index, value in cells]
    with path.open("w", encoding="utf-8") as stream:
        for label, start, end in zip(labels, matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            print(label, *pairs[start:end], file=stream)
