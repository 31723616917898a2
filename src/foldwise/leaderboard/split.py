"""Turning one labelled file into a local contest: train, test, sample and solution."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.contest.config import CONFIG_NAME, resolve_settings
from foldwise.contest.discover import find_files
from foldwise.contest.ids import counted_ids
from foldwise.contest.load import load_contest
from foldwise.contest.roles import Roles, find_roles
from foldwise.contest.shape import EntryShape, own_shape
from foldwise.dealing import Deck
from foldwise.errors import InputError
from foldwise.leaderboard.folders import new_folder
from foldwise.options import Settings
from foldwise.own_code import names_code
from foldwise.reading.sheet import TableFile
from foldwise.reading.spelling import listed, numbered
from foldwise.tasks.metrics import by_target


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
        roles = find_roles(find_files(source, settings, {}), settings, [])
        train, test, private = _draw(roles, test_share, settings.seed)
        keeps_ids = keep_ids and roles.id_place is not None
        ids = roles.train_ids
        if not keeps_ids:
            ids = np.empty(len(ids), object)
            ids[np.concatenate([train, test])] = counted_ids(0, len(ids))
        id_name, targets, features = _names(roles, keeps_ids, settings)
        answers = dict(zip(targets, _answers(roles), strict=True))

        classes, metric, sheet = roles.target.classes, roles.metric, roles.train
        config: dict[str, Any] = {"metric": None if names_code(metric.name) else metric.name}
        config["positive"] = classes[1] if len(classes) == 2 and len(targets) == 1 else None
        if sheet.matrix is None:
            config |= {"id": id_name, "target": targets if len(targets) > 1 else targets[0]}
            named = features | dict(zip(roles.target.places, targets, strict=True))
            config |= _hints(sheet.file, named, settings)
            sheet = sheet.with_text(named)
            table = pd.DataFrame({id_name: ids} | {n: sheet.text(at) for at, n in named.items()})
            # Amounts keep their spelling, as they share the features' decimal mark.
            table = table.assign(**answers) if classes else table
            _write_csv(folder / "train.csv", table.iloc[train])
            _write_csv(folder / "test.csv", table.iloc[test, : -len(targets)])
        else:
            _write_libsvm(folder / "train.libsvm", sheet.matrix[train], answers[targets[0]][train])
            _write_libsvm(folder / "test.libsvm", sheet.matrix[test], np.full(len(test), "0"))
        solution = pd.DataFrame({id_name: ids, **answers}).iloc[test]
        usage = "Indicator" if "usage" in map(str.lower, targets) else "Usage"
        solution = solution.assign(**{usage: np.where(private, "Private", "Public")})
        _write_csv(folder / "solution.csv", solution)
        shape = own_shape(id_name, targets, classes, metric)
        with (folder / "sample_submission.csv").open("wb") as stream:
            shape.write(stream, ids[test], _sample_answers(shape, roles.target.y[train], len(test)))
        _write_toml(folder / CONFIG_NAME, config)

    positive = f", positive class {config['positive']!r}" if config["positive"] else ""
    lines = [
        f"{out}: {len(train):,} training rows, {(~private).sum():,} Public and {private.sum():,} "
        f"Private test rows; target {listed(targets)}{positive}; metric {metric.name}."
    ]
    kept = {*roles.features, *roles.target.places, *[roles.id_place] * keeps_ids}
    if gone := [name for place, name in enumerate(sheet.names) if place not in kept]:
        lines.append(f"The old ids in {listed(gone)} are left out, as ids can give labels away.")
    if config["metric"] is None:
        lines.append(
            f"{CONFIG_NAME} never names code, so give each command --metric {metric.name}."
        )
    return [*lines, f"Keep {out / 'solution.csv'} from the entrants."]


def _draw(roles: Roles, share: float, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shuffled training rows, shuffled test rows, and which of the latter are Private."""
    y, rng = roles.target.y, np.random.default_rng(seed)
    deck, columns = Deck(roles.task.strata(y)), y.reshape(len(y), -1).T
    held = deck.hold_out(share, rng)
    for own in columns if roles.task.classes else ():
        held &= np.isin(own, own[~held])  # a class that training lacked could not be learned
    train, test = (rng.permutation(np.flatnonzero(rows)) for rows in (~held, held))
    private = deck.take(test).hold_out(0.5, rng)
    needs_spread = roles.metric.name in ("auc", "kappa", "r2")  # which are otherwise undefined
    parts = [train, *([test[private], test[~private]] if needs_spread else [test])]
    if any(len(np.unique(own[part])) < 2 for part in parts for own in columns):
        raise InputError(
            f"{roles.train.file.name}: a test share of {share:g} of its {len(y):,} rows leaves too "
            "few of each kind to score. Change --test-share, or add rows."
        )
    return train, test, private


def _names(
    roles: Roles, keeps_ids: bool, settings: Settings
) -> tuple[str, list[str], dict[int, str]]:
    """The id's name, the targets', and each feature's by its place. No name repeats."""
    file, id_place = roles.train.file, roles.id_place
    if not keeps_ids and id_place in roles.features:  # a date, which stays as a feature
        id_place = None
    left_out = {id_place, *file.places(settings.drop)}
    places = [place for place in roles.features if place not in left_out]
    id_name, targets = "id", ["label"] * len(roles.target.names)
    if file.has_header:
        id_name, targets = (
            (id_place is not None and file.names[id_place]) or "id",
            roles.target.names,
        )
    id_name, *names = numbered([id_name, *targets, *(file.names[place] for place in places)])
    return id_name, names[: len(targets)], dict(zip(places, names[len(targets) :], strict=True))


def _answers(roles: Roles) -> list[np.ndarray]:
    """Each target as text."""
    y, classes = roles.target.y, np.array(roles.target.classes, object)
    if len(classes):
        return [classes[own] for own, _ in by_target(y, y)]
    return [np.char.mod("%.15g", own).astype(object) for own, _ in by_target(y, y)]


def _hints(file: TableFile, names: dict[int, str], settings: Settings) -> dict[str, Any]:
    """What the options or the whole file made clear, and a part of it might not."""
    hints: dict[str, Any] = {"day_first": settings.day_first}
    hints["decimal"] = settings.decimal or ("," if file.decimal == "," else None)
    for kind in ("categorical", "numeric"):
        places = file.places(getattr(settings, kind))
        hints[kind] = [name for place, name in names.items() if place in places] or None
    return hints


def _write_toml(path: Path, config: dict[str, Any]) -> None:
    """JSON's strings, lists and booleans are TOML's too."""
    given = {key: value for key, value in config.items() if value is not None}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in given.items()]
    path.write_text("".join(lines), "utf-8")


def _sample_answers(shape: EntryShape, y: np.ndarray, rows: int) -> np.ndarray:
    """The best guess that ignores the features. Labels come after a row that spells each one."""
    if shape.kind == "amount":
        return np.tile(y.mean(axis=0), (rows, 1))
    count = len(shape.labels)
    shares = np.eye(count)[y].mean(axis=0) if y.ndim > 1 else np.bincount(y, None, count) / len(y)
    if shape.kind == "ranking":
        return np.tile(np.argsort(-shares, kind="stable")[: shape.top], (rows, 1))
    if shape.kind == "label":
        row = np.arange(rows)[:, None]
        return np.where(row < count, row, shares.argmax(axis=-1))
    return np.broadcast_to(shares, (rows, *shares.shape))


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def _write_libsvm(path: Path, matrix: sparse.csr_array, labels: np.ndarray) -> None:
    """Test rows get a dummy label too: without one, a row of zeros would be an empty line."""
    cells = zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)
    pairs = [f"{index}:{value}".removesuffix(".0") for index, value in cells]
    with path.open("w", encoding="utf-8") as stream:
        for label, start, end in zip(labels, matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            print(label, *pairs[start:end], file=stream)
