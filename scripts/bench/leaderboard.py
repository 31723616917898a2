"""Ranking, scoring and checking entries, beside pandas and scikit-learn doing the same."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, roc_auc_score

import foldwise
from foldwise.validation.uncertainty import BLOCKS, RESAMPLES

CENSUS = Path(__file__).resolve().parents[2] / "data" / "census"
SOLUTION = CENSUS / "solution.csv"
ENTRIES = 500
FORECASTS = 50
PEER = "pandas + scikit-learn"


def rows() -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        paths = write_entries(Path(folder))
        ours, board = best_time(lambda: foldwise.score(paths, SOLUTION), 2)
        full, table = best_time(lambda: peer_ranking(paths, intervals=True), 2)
        plain, _ = best_time(lambda: peer_ranking(paths, intervals=False), 2)
        np.testing.assert_allclose([standing.private for standing in board], table["private"])
        one, _ = best_time(lambda: foldwise.score(paths[0], SOLUTION), 5)
        peer_one, _ = best_time(lambda: peer_ranking(paths[:1], intervals=True), 5)
        check, verdict = best_time(lambda: foldwise.check(paths[0], CENSUS), 5)
        peer_check_time, valid = best_time(lambda: peer_check(paths[0]), 5)
        assert verdict.ok and valid
        paths = write_forecasts(Path(folder))
        auc, board = best_time(lambda: foldwise.score(paths, SOLUTION, "auc"), 2)
        peer_auc, scores = best_time(lambda: peer_aucs(paths), 2)
        np.testing.assert_allclose(board[0].private, max(private for _, private in scores))
    same = "both check ids and labels, and give intervals and paired gaps"
    less = "the peer gives no intervals or gaps"
    measured = [
        (f"rank {ENTRIES} entries", ours, full, same),
        (f"rank {ENTRIES} entries, plain loop", ours, plain, less),
        (f"rank {FORECASTS} entries by AUC, plain loop", auc, peer_auc, less),
        ("score one entry", one, peer_one, same),
        ("check one entry", check, peer_check_time, "the peer is told the columns and labels"),
    ]
    return [
        {"task": task, "ours_seconds": ours, "peer": PEER, "peer_seconds": theirs, "note": note}
        for task, ours, theirs, note in measured
    ]


def write_entries(folder: Path) -> list[Path]:
    """The answers with 10% to 13% of them flipped, in the test file's order."""
    solution, rng = pd.read_csv(SOLUTION), np.random.default_rng(0)
    lines = np.array([[f"{id_},{label}\n" for label in (0, 1)] for id_ in solution["id"]], object)
    paths = [folder / f"entry-{number:03d}.csv" for number in range(ENTRIES)]
    for path in paths:
        labels = solution["label"].to_numpy() ^ (rng.random(len(lines)) < rng.uniform(0.1, 0.13))
        path.write_text("id,label\n" + "".join(lines[np.arange(len(lines)), labels]))
    return paths


def write_forecasts(folder: Path) -> list[Path]:
    solution, rng = pd.read_csv(SOLUTION, index_col="id"), np.random.default_rng(0)
    paths = [folder / f"forecast-{number:03d}.csv" for number in range(FORECASTS)]
    for path in paths:
        (0.3 * solution["label"] + 0.7 * rng.random(len(solution))).round(9).to_csv(path)
    return paths


def peer_aucs(paths: list[Path]) -> list[list[float]]:
    solution = pd.read_csv(SOLUTION, index_col="id", engine="pyarrow")
    y, public = solution["label"].to_numpy(), (solution["Usage"] == "Public").to_numpy()
    forecasts = (peer_column(path, solution.index) for path in paths)
    return [[roc_auc_score(y[part], p[part]) for part in (public, ~public)] for p in forecasts]


def peer_column(path: Path, ids: pd.Index) -> np.ndarray:
    """Ids are read as integers, which is faster than the text that Kaggle compares."""
    entry = pd.read_csv(path, engine="pyarrow")
    assert list(entry) == ["id", "label"] and len(entry) == len(ids)
    return entry.set_index("id")["label"].reindex(ids).to_numpy()


def peer_labels(path: Path, ids: pd.Index) -> np.ndarray:
    labels = peer_column(path, ids)
    assert np.isin(labels, (0, 1)).all()
    return labels


def peer_ranking(paths: list[Path], intervals: bool) -> pd.DataFrame:
    """The intervals use foldwise's block bootstrap: resampling rows would take minutes."""
    solution = pd.read_csv(SOLUTION, index_col="id", engine="pyarrow")
    y, public = solution["label"].to_numpy(), (solution["Usage"] == "Public").to_numpy()
    rng = np.random.default_rng(0)
    block = rng.permutation((~public).sum()) % BLOCKS
    scores, hits = [], []
    for path in paths:
        labels = peer_labels(path, solution.index)
        scores.append([accuracy_score(y[part], labels[part]) for part in (public, ~public)])
        if intervals:
            hits.append(np.bincount(block, (labels == y)[~public]))
    table = pd.DataFrame(scores, columns=["public", "private"])
    ranks = table.rank(method="first", ascending=False)
    table = table.assign(change=ranks["public"] - ranks["private"])
    table = table.sort_values("private", ascending=False, kind="stable")
    if intervals:
        weights = rng.multinomial(BLOCKS, np.full(BLOCKS, 1 / BLOCKS), RESAMPLES).T.astype(float)
        resampled = np.array(hits)[table.index] @ weights / (np.bincount(block) @ weights)
        table["low"], table["high"] = np.quantile(resampled, [0.025, 0.975], axis=1)
        for name, others in (("best", resampled[0]), ("above", np.roll(resampled, 1, axis=0))):
            table[name] = np.quantile(resampled - others, 0.975, axis=1) >= 0
    return table


def peer_check(path: Path) -> bool:
    ids = pd.read_csv(CENSUS / "test_no_label.csv.gz", usecols=["id"], engine="pyarrow")["id"]
    y = pd.read_csv(CENSUS / "train.csv.gz", usecols=["y"], engine="pyarrow")["y"]
    share = y.value_counts(normalize=True).min()
    return bool(abs(peer_labels(path, pd.Index(ids)).mean() - share) < 0.25)


def best_time(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


if __name__ == "__main__":
    print(json.dumps(rows(), indent=2))
